#include <algorithm>
#include <cmath>

#include "headrace/batch_transformers.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/stream/batch_operations.h"
#include "src/stream/kinds.h"
#include "transformers/common/options.h"

namespace headrace {
namespace detail {
namespace {

/// Calls `run(offset, length)` for each line of a block in the corner of a larger one, in order.
template <typename Run>
void for_each_line(std::span<const std::int64_t> block, std::span<const std::int64_t> whole,
                   std::size_t offset, const Run& run) {
  offset *= whole[0];
  if (block.size() == 1) return run(offset, static_cast<std::size_t>(block[0]));
  for (std::int64_t index = 0; index < block[0]; ++index) {
    for_each_line(block.subspan(1), whole.subspan(1), offset + index, run);
  }
}

/// The lengths in `shape` of the axes that vary in `spec`.
Shape varying_axes(const SourceSpec& spec, std::span<const std::int64_t> shape) {
  Shape lengths;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (spec.shape[axis] == varying) lengths.push_back(shape[axis]);
  }
  return lengths;
}

void fill_elements(Tensor& tensor, std::size_t first, std::size_t count, double value) {
  visit_dtype(tensor.dtype(), [&]<typename T>(T) {
    std::fill_n(tensor.values<T>().data() + first, count, static_cast<T>(value));
  });
}

class PaddingStep final : public BatchStep {
 public:
  static OptionTable table(PaddingOptions& options) {
    return {
        Option("value", options.value).leading(), Option("mask_dtype", options.mask_dtype),
        sources_option(options.which_sources, "The sources to pad; left empty, all ragged ones.")};
  }

  explicit PaddingStep(const PaddingOptions& options)
      : BatchStep("padding", options.which_sources),
        value_(options.value),
        mask_dtype_(options.mask_dtype) {}

  Schema output(Schema input) const override {
    for (const std::string& name : which_sources()) {
      if (input.contains(name) && !input[name].is_ragged()) {
        fail<UsageError>("padding: '{}' is dense already", to_string(input[name]));
      }
    }
    const std::vector<bool> selected = select(input);
    if (std::ranges::count(selected, true) == 0) fail<UsageError>("padding: no source is ragged");
    Schema result{.classes = input.classes};
    for (std::size_t source = 0; source < selected.size(); ++source) {
      const SourceSpec& spec = input.sources[source];
      result.sources.emplace_back(spec).is_padded |= selected[source];
      if (!selected[source]) continue;
      if (!can_hold(spec.dtype, value_)) {
        fail<UsageError>("padding: '{}' cannot hold the value {}", to_string(spec), value_);
      }
      const std::string mask = padding_mask_name(spec.name);
      if (input.contains(mask)) fail<UsageError>("padding: there is a source '{}' already", mask);
      result.sources.push_back(mask_for(spec));
    }
    return result;
  }

  std::optional<double> padding_value() const override { return value_; }

  void apply(std::vector<Source>& sources, BatchCall& call) const override {
    const std::vector<bool> selected = select(call.input);
    std::vector<Source> result;
    for (std::size_t source = 0; source < sources.size(); ++source) {
      if (selected[source]) {
        pad(sources[source], call.input.sources[source], call, result);
      } else {
        result.push_back(sources[source]);
      }
    }
    sources = std::move(result);
  }

 private:
  std::vector<bool> select(const Schema& schema) const {
    std::vector<bool> selected(schema.sources.size());
    for (const std::size_t source : named_or_all(schema)) {
      selected[source] = schema.sources[source].is_ragged();
    }
    return selected;
  }

  SourceSpec mask_for(const SourceSpec& source) const {
    SourceSpec mask{padding_mask_name(source.name), mask_dtype_,
                    varying_axes(source, source.shape)};
    mask.is_padded = true;
    mask.belongs_to = source.name;
    // Geometry would move any mask of two or three axes as pixels.
    const bool is_for_pixels = source.kind == SourceKind::image || is_pixel_map(source);
    mask.kind = is_for_pixels || mask.shape.size() == 1 ? SourceKind::mask : SourceKind::other;
    return mask;
  }

  /// Adds the source and its mask to `result`.
  void pad(const Source& source, const SourceSpec& spec, BatchCall& call,
           std::vector<Source>& result) const {
    Shape longest = spec.shape;
    std::ranges::replace(longest, varying, 0);
    for (std::size_t row = 0; row < call.rows; ++row) {
      std::ranges::transform(longest, row_of(source, row).shape, longest.begin(), std::ranges::max);
    }
    const Shape longest_mask = varying_axes(spec, longest);
    call.memory.charge(byte_count(spec.dtype, with_rows(call.rows, longest)) +
                       byte_count(mask_dtype_, with_rows(call.rows, longest_mask)));
    Tensor values = uninitialised_tensor(spec.dtype, with_rows(call.rows, longest));
    fill_elements(values, 0, values.size(), value_);
    Tensor mask(mask_dtype_, with_rows(call.rows, longest_mask));

    const std::size_t element = size_of(spec.dtype);
    for (std::size_t row = 0; row < call.rows; ++row) {
      const ArrayRecord record = row_of(source, row);
      const std::byte* next = record.data;
      for_each_line(record.shape, longest, row, [&](std::size_t offset, std::size_t length) {
        std::copy_n(next, element * length, values.bytes().data() + element * offset);
        next += element * length;
      });
      for_each_line(
          varying_axes(spec, record.shape), longest_mask, row,
          [&](std::size_t offset, std::size_t length) { fill_elements(mask, offset, length, 1); });
    }
    result.push_back({spec.name, std::move(values)});
    result.push_back({padding_mask_name(spec.name), std::move(mask)});
  }

  double value_;
  DType mask_dtype_;
};

}  // namespace

Declaration declare_padding() {
  return declare<PaddingStep>(
      {.class_name = "Padding",
       .group = Group::batches,
       .summary = "Makes ragged sources dense, and adds a mask for each.",
       .details = "It fills the end of each varying axis with `value`, up to the batch's longest. "
                  "The mask `<source>_mask` has the batch axis and the varying axes, with 1 for "
                  "data and 0 for padding. So images of (3, ?, ?) become (batch, 3, tallest, "
                  "widest), with a mask of (batch, tallest, widest). In the schema the axes still "
                  "vary, and `is_padded` is set.\n\n"
                  "The filling keeps its value through later transformers such as "
                  "`scale_and_shift`, and `one_hot` gives it no class, but a `Mapping` may change "
                  "it. Geometric transformers move an image's mask with it. A later transformer "
                  "that may change shapes, a `batch` or a `Filter` makes the source ragged again.",
       .example = "padding(-1, which_sources=[boxes, labels])"});
}

}  // namespace detail

Padding::Padding(const PaddingOptions& options)
    : Transformer(detail::make_operation<detail::PaddingStep>(options)) {}

}  // namespace headrace
