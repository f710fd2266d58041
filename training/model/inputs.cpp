#include "training/model/inputs.h"

#include <algorithm>
#include <cmath>

#include "src/base/core/elements.h"
#include "src/base/core/named.h"

namespace headrace::detail {
namespace {

/// The key of the example that a view's id or value belongs to.
std::string key_at(std::int64_t place, const SourceView& view, const Batch& batch) {
  if (!view.offsets.empty()) {
    return batch.keys()[std::ranges::upper_bound(view.offsets, place) - view.offsets.begin() - 1];
  }
  return batch.keys()[place / (std::max(view.ids.size(), view.values.size()) / batch.size())];
}

std::size_t fixed_length(const SourceSpec& source) {
  const std::size_t length = element_count(source.shape);
  if (length == 0) fail<UsageError>("trainer: the examples are empty ({})", to_string(source));
  return length;
}

std::size_t feature_count(const SourceSpec& features) {
  if (!features.has_fixed_shape()) {
    fail<UsageError>(
        "trainer: the examples vary in size ({}); add resize or a crop to the pipeline",
        to_string(features));
  }
  if (features.dtype != DType::float32) {
    const bool bytes = features.dtype == DType::uint8;
    fail<UsageError>("trainer: the {} are {}, not float32; add {} to the pipeline", features.name,
                     to_string(features.dtype),
                     bytes ? "scale_and_shift(1/255, 0)" : "cast(float32)");
  }
  return fixed_length(features);
}

/// A source's elements end to end, and where the examples start if it is ragged.
template <typename Element>
std::span<const Element> elements_of(const Batch& batch, std::string_view name,
                                     std::span<const std::int64_t>& offsets) {
  const Source& source = source_named(batch.sources(), name, "trainer");
  const auto* ragged = std::get_if<RaggedTensor>(&source.data);
  const Tensor& values = ragged != nullptr ? ragged->values() : std::get<Tensor>(source.data);
  if (values.dtype() != dtype_of<Element>()) {
    fail<UsageError>("trainer: the batch's '{}' are {}, but the model takes {}", name,
                     to_string(values.dtype()), to_string(dtype_of<Element>()));
  }
  if (ragged != nullptr) offsets = ragged->offsets().values<std::int64_t>();
  return values.values<Element>();
}

}  // namespace

const Tensor& checked_source(const Batch& batch, std::string_view name, DType dtype,
                             std::size_t length) {
  const Tensor& source = batch[name];
  if (source.dtype() != dtype || source.size() != batch.size() * length) {
    fail<UsageError>("trainer: the batch's '{}' are {} {}, but the model takes {} {} an example",
                     name, to_string(source.dtype()), shape_text(source.shape()), length,
                     to_string(dtype));
  }
  return source;
}

ModelInput::ModelInput(const InputLayer& layer, const Schema& schema)
    : layer_(layer), source_(source_named(schema.sources, layer.source, "trainer")) {
  if (layer.is_embedding) {
    take_ids(source_, schema);
  } else {
    length_ = feature_count(source_);
  }
}

void ModelInput::take_ids(const SourceSpec& ids, const Schema& schema) {
  const EmbeddingOptions& options = layer_.embedding;
  if (ids.dtype != DType::int64) {
    fail<UsageError>("trainer: an embedding needs int64 ids, but the data has {}", to_string(ids));
  }
  rows_ = options.rows > 0 ? options.rows : ids.id_count;
  if (rows_ <= 0) {
    fail<UsageError>("trainer: '{}' has no id_count; give it one, or give its embedding rows",
                     ids.name);
  }
  if (rows_ < ids.id_count) {
    fail<UsageError>("trainer: '{}' has {} ids, but its embedding has {} rows", ids.name,
                     ids.id_count, rows_);
  }
  if (options.pooling == Pooling::concat) {
    if (!ids.has_fixed_shape()) {
      fail<UsageError>("trainer: ids that vary in number ({}) need the pooling sum or mean",
                       to_string(ids));
    }
    length_ = fixed_length(ids);
  }
  if (options.weights.empty()) return;
  const SourceSpec& weights = source_named(schema.sources, options.weights, "trainer");
  if (weights.dtype != DType::float32 || weights.shape != ids.shape) {
    fail<UsageError>("trainer: the weights ({}) must be float32, in the shape of the ids ({})",
                     to_string(weights), to_string(ids));
  }
}

void ModelInput::check_same(const Schema& schema) const {
  const SourceSpec& source = source_named(schema.sources, layer_.source, "trainer");
  if (source.id_count != 0 && source_.id_count != 0 && source.id_count != source_.id_count) {
    fail<UsageError>(
        "trainer: the data's '{}' has {} ids, but the model's has {}; use the pipeline that was "
        "fitted for training",
        source.name, source.id_count, source_.id_count);
  }
  if (is_image_ &&
      (source.shape != source_.shape || source.is_channels_last != source_.is_channels_last)) {
    fail<UsageError>("trainer: the data has {}, but the model cuts patches from {}, channels {}",
                     to_string(source), to_string(source_),
                     source_.is_channels_last ? "last" : "first");
  }
  InputLayer sized = layer_;
  sized.embedding.rows = rows_;
  const ModelInput other(sized, schema);
  if (other.length_ != length_) {
    fail<UsageError>("trainer: the data has {} {} an example, but the model takes {}",
                     *other.length_, source.name, *length_);
  }
}

SourceView ModelInput::read(const Batch& batch, const ByteTables& tables) const {
  if (layer_.is_embedding) return read_ids(batch);
  const auto found = tables.find(layer_.source);
  if (found == tables.end()) {
    return {checked_source(batch, layer_.source, DType::float32, *length_).values<float>()};
  }
  const Tensor& bytes = checked_source(batch, layer_.source, DType::uint8, *length_);
  const auto& [values, channel_run] = found->second;
  return {.as_bytes = {bytes.values<std::uint8_t>(), values.values<float>(), channel_run}};
}

SourceView ModelInput::read_ids(const Batch& batch) const {
  if (length_) checked_source(batch, layer_.source, DType::int64, *length_);
  SourceView view;
  view.ids = elements_of<std::int64_t>(batch, layer_.source, view.offsets);
  check_range(view, batch);
  const std::string& weights = layer_.embedding.weights;
  if (weights.empty()) return view;
  std::span<const std::int64_t> offsets;
  view.values = elements_of<float>(batch, weights, offsets);
  if (view.values.size() != view.ids.size() || !std::ranges::equal(offsets, view.offsets)) {
    fail<DataError>("trainer: the batch's '{}' and '{}' differ in shape; each id needs one weight",
                    layer_.source, weights);
  }
  return view;
}

void ModelInput::check_range(const SourceView& view, const Batch& batch) const {
  // Without an early exit this vectorises: an id outside the table sets a sign bit.
  std::uint64_t signs = 0;
  const auto last = static_cast<std::uint64_t>(rows_ - 1);
  for (const std::uint64_t id : view.ids) signs |= id | (last - id);
  if (signs >> 63 == 0) return;
  const auto bad = std::ranges::find_if(view.ids, [&](std::uint64_t id) { return id > last; });
  fail<DataError>("trainer: example {} has the id {} in '{}', but the table's rows are 0 to {}",
                  key_at(bad - view.ids.begin(), view, batch), *bad, layer_.source, last);
}

void ModelInput::blame_for_loss(const SourceView& view, const Batch& batch) const {
  const auto bad = std::ranges::find_if(view.values, [](float x) { return !std::isfinite(x); });
  if (bad == view.values.end()) return;
  const bool are_weights = layer_.is_embedding;
  fail<DataError>("trainer: the loss is not finite, and example {} has the value {} in '{}'",
                  key_at(bad - view.values.begin(), view, batch), *bad,
                  are_weights ? layer_.embedding.weights : layer_.source);
}

}  // namespace headrace::detail
