#include "training/model/objective.h"

#include <algorithm>
#include <cmath>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "training/model/inputs.h"

namespace headrace::detail {
namespace {

Loss usual_loss(const Schema& schema) {
  // Whole numbers without classes are more likely labels that lack their names than a regression.
  const bool are_labels = schema.contains("targets") && !is_floating(schema["targets"].dtype);
  return are_labels || !schema.classes.empty() ? Loss::cross_entropy : Loss::mse;
}

void check_labels(std::span<const std::int64_t> labels, std::int64_t classes, const Batch& batch) {
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] >= 0 && labels[row] < classes) continue;
    fail<DataError>("trainer: example {} has the label {}, but the classes are 0 to {}",
                    batch.keys()[row], labels[row], classes - 1);
  }
}

void check_values(std::span<const float> values, bool are_shares, const Batch& batch) {
  // Mixing two targets can round to just above 1.
  constexpr float largest_share = 1.0001F;
  for (std::size_t place = 0; place < values.size(); ++place) {
    const float value = values[place];
    if (are_shares ? value >= 0 && value <= largest_share : std::isfinite(value)) continue;
    fail<DataError>("trainer: example {} has the target {}, which must be {}",
                    batch.keys()[place / (values.size() / batch.size())], value,
                    are_shares ? "from 0 to 1" : "finite");
  }
}

/// Tags have a one for each of any number of classes, which a softmax cannot learn.
void check_one_class_each(std::span<const float> shares, const Batch& batch) {
  const std::size_t classes = shares.size() / std::max<std::size_t>(batch.size(), 1);
  for (std::size_t row = 0; row < batch.size(); ++row) {
    const std::ptrdiff_t ones = std::ranges::count(shares.subspan(row * classes, classes), 1.0F);
    if (ones < 2) continue;
    fail<DataError>(
        "trainer: example {} has {} classes at once, and this loss needs one; for tags among three "
        "or more classes, use binary_cross_entropy",
        batch.keys()[row], ones);
  }
}

void take_softmax(std::span<float> values) {
  const float largest = std::ranges::max(values);
  double sum = 0;
  for (float& value : values) {
    value = std::exp(value - largest);
    sum += value;
  }
  for (float& value : values) value /= sum;
}

}  // namespace

Objective::Objective(const Schema& schema, std::optional<Loss> loss)
    : loss_(loss.value_or(usual_loss(schema))) {
  if (loss_ == Loss::mean) return;
  if (!schema.contains("targets")) {
    fail<UsageError>("trainer: the data has no labels; it needs a source called 'targets'");
  }
  const SourceSpec& targets = schema["targets"];
  const bool are_tags = loss_ == Loss::binary_cross_entropy && schema.classes.size() > 2 &&
                        targets.dtype == DType::float32;
  const bool has_classes = !schema.classes.empty() && !are_tags;
  if (loss_ == Loss::cross_entropy || (loss_ == Loss::binary_cross_entropy && has_classes)) {
    take_classes(schema);
  } else {
    take_values(schema);
  }
}

void Objective::take_classes(const Schema& schema) {
  classes_ = schema.classes;
  const SourceSpec& targets = schema["targets"];
  if (classes_.size() < 2) {
    fail<UsageError>(
        "trainer: the data must name at least two classes, but it names {}{}", classes_.size(),
        classes_.empty() ? "; a regression needs float32 targets, and mse or mae" : "");
  }
  const bool is_scalar = targets.shape.empty() || targets.shape == Shape{1};
  const bool is_soft =
      targets.dtype == DType::float32 && targets.shape == Shape{std::ssize(classes_)};
  if (!is_soft && !(targets.dtype == DType::int64 && is_scalar)) {
    fail<UsageError>(
        "trainer: each example needs one int64 class number, or a float32 share for each of the {} "
        "classes, but the data has {}",
        classes_.size(), to_string(targets));
  }
  if (loss_ == Loss::binary_cross_entropy && classes_.size() > 2) {
    fail<UsageError>("trainer: binary_cross_entropy is for two classes, not {}; use cross_entropy",
                     classes_.size());
  }
}

void Objective::take_values(const Schema& schema) {
  if (!schema.classes.empty() && loss_ != Loss::binary_cross_entropy) {
    fail<UsageError>("trainer: {} is for numbers, but the targets are classes; use cross_entropy",
                     to_string(loss_));
  }
  const SourceSpec& targets = schema["targets"];
  if (targets.has_fixed_shape()) values_ = element_count(targets.shape);
  if (targets.dtype != DType::float32 || values_ == 0) {
    fail<UsageError>(
        "trainer: {} needs float32 targets of a fixed shape, but the data has {}{}",
        to_string(loss_), to_string(targets),
        values_ > 0 ? "; add cast(float32, which_sources=targets) to the pipeline" : "");
  }
}

std::optional<std::size_t> Objective::outputs() const {
  if (loss_ == Loss::mean) return std::nullopt;
  if (classes_.empty()) return values_;
  return loss_ == Loss::cross_entropy ? classes_.size() : 1;
}

void Objective::check_same(const Schema& schema) const {
  const Objective other(schema, loss_);
  if (other.classes() != classes()) {
    fail<UsageError>("trainer: the data has {} classes, but the model has {}", other.classes(),
                     classes());
  }
  if (other.values_ != values_) {
    fail<UsageError>("trainer: the data has {} targets an example, but the model has {}",
                     other.values_, values_);
  }
  const auto [ours, theirs] = std::ranges::mismatch(classes_, other.classes_);
  if (ours != classes_.end()) {
    fail<UsageError>("trainer: class {} is '{}' in the data, but '{}' in the model",
                     ours - classes_.begin(), *theirs, *ours);
  }
}

SourceView Objective::read(const Batch& batch) const {
  if (loss_ == Loss::mean) return {};
  SourceView view;
  if (!classes_.empty() && batch["targets"].dtype() != DType::float32) {
    view.ids = checked_source(batch, "targets", DType::int64, 1).values<std::int64_t>();
    check_labels(view.ids, std::ssize(classes_), batch);
  } else {
    const std::size_t length = classes_.empty() ? values_ : classes_.size();
    view.values = checked_source(batch, "targets", DType::float32, length).values<float>();
    check_values(view.values, !is_regression(), batch);
    if (!classes_.empty()) check_one_class_each(view.values, batch);
  }
  return view;
}

Tensor Objective::predictions(ConstMatrix outputs) const {
  const std::size_t width = classes_.empty() ? outputs.rows : classes_.size();
  Tensor result(DType::float32, with_rows(outputs.columns, with_rows(width, {})));
  for (std::size_t example = 0; example < outputs.columns; ++example) {
    const std::span<float> values = result.values<float>().subspan(example * width, width);
    // One output for two classes scores the second, against zero for the first.
    const std::span<float> scores = values.last(outputs.rows);
    for (std::size_t row = 0; row < outputs.rows; ++row) scores[row] = *outputs.at(row, example);
    if (!classes_.empty()) {
      take_softmax(values);
    } else if (loss_ == Loss::binary_cross_entropy) {
      for (float& value : values) value = 1 / (1 + std::exp(-double{value}));
    }
  }
  return result;
}

}  // namespace headrace::detail
