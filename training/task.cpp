#include "training/task.h"

#include <algorithm>

#include "src/core/elements.h"
#include "src/core/named.h"

namespace headrace::detail {
namespace {

/// `features`, or else the only source beside `targets`, such as Fuel's `image_features`.
template <typename Item>
const Item& features_among(const std::vector<Item>& sources) {
  if (sources.size() == 2 && (sources[0].name == "targets") != (sources[1].name == "targets")) {
    return sources[sources[0].name == "targets" ? 1 : 0];
  }
  return source_named(sources, "features", "trainer");
}

std::size_t width_of(const SourceSpec& features) {
  if (!features.has_fixed_shape()) {
    fail<UsageError>(
        "trainer: the examples vary in size ({}); add resize or a crop to the pipeline",
        to_string(features));
  }
  if (features.dtype != DType::float32) {
    const bool bytes = features.dtype == DType::uint8;
    fail<UsageError>("trainer: the features are {}, not float32; add {} to the pipeline",
                     to_string(features.dtype),
                     bytes ? "scale_and_shift(1/255, 0)" : "cast(float32)");
  }
  const std::size_t width = element_count(features.shape);
  if (width == 0) fail<UsageError>("trainer: the examples are empty ({})", to_string(features));
  return width;
}

void check_targets(const Schema& schema) {
  if (!schema.contains("targets")) {
    fail<UsageError>("trainer: the data has no labels; it needs a source called 'targets'");
  }
  const SourceSpec& targets = schema["targets"];
  if (targets.dtype != DType::int64 || !(targets.shape.empty() || targets.shape == Shape{1})) {
    fail<UsageError>("trainer: each example needs one int64 class number, but the data has {}",
                     to_string(targets));
  }
  if (schema.classes.size() < 2) {
    fail<UsageError>("trainer: the data must name at least two classes, but it names {}",
                     schema.classes.size());
  }
}

const Tensor& checked_source(const Batch& batch, std::string_view name, DType dtype,
                             std::size_t width) {
  const Tensor& source = batch[name];
  if (source.dtype() != dtype || source.size() != batch.size() * width) {
    fail<UsageError>("trainer: the batch's '{}' are {} {}, but the model takes {} {} an example",
                     name, to_string(source.dtype()), shape_text(source.shape()), width,
                     to_string(dtype));
  }
  return source;
}

}  // namespace

LearningTask::LearningTask(const Schema& schema)
    : inputs_(width_of(features_among(schema.sources))), classes_(schema.classes) {
  check_targets(schema);
}

void LearningTask::check_same(const Schema& schema) const {
  const LearningTask other(schema);
  if (other.inputs_ != inputs_) {
    fail<UsageError>("trainer: the data has {} features an example, but the model takes {}",
                     other.inputs_, inputs_);
  }
  if (other.outputs() != outputs()) {
    fail<UsageError>("trainer: the data has {} classes, but the model has {}", other.outputs(),
                     outputs());
  }
  const auto [ours, theirs] = std::ranges::mismatch(classes_, other.classes_);
  if (ours != classes_.end()) {
    fail<UsageError>("trainer: class {} is '{}' in the data, but '{}' in the model",
                     ours - classes_.begin(), *theirs, *ours);
  }
}

HostBatch LearningTask::read(const Batch& batch) const {
  const std::string& name = features_among(batch.sources()).name;
  const auto features = checked_source(batch, name, DType::float32, inputs_).values<float>();
  const auto labels = checked_source(batch, "targets", DType::int64, 1).values<std::int64_t>();
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] < 0 || labels[row] >= std::ssize(classes_)) {
      fail<DataError>("trainer: example {} has the label {}, but the classes are 0 to {}",
                      batch.keys()[row], labels[row], classes_.size() - 1);
    }
  }
  return {features, labels};
}

}  // namespace headrace::detail
