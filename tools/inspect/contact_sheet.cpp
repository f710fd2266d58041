#include <algorithm>
#include <optional>

#include "headrace/inspect.h"
#include "src/base/core/access.h"
#include "src/base/core/elements.h"
#include "src/base/core/named.h"
#include "src/stream/description.h"
#include "src/stream/kinds.h"
#include "tools/inspect/sheet.h"

namespace headrace {
namespace detail {
namespace {

/// All the steps that lead to a delivered source, in order.
std::vector<const PlacedStep*> steps_for(const StreamDescription& stream, std::string name) {
  std::vector<const PlacedStep*> steps;
  for (std::size_t number = stream.segments.size(); number-- > 0;) {
    const Segment& segment = stream.segments[number];
    const SourceSpec* source = find_named(segment.schema.sources, name);
    if (source == nullptr) break;
    const std::size_t slot = segment.histories[source - segment.schema.sources.data()].slot;
    const std::vector<const PlacedStep*> own = segment.steps_for(slot);
    steps.insert(steps.begin(), own.begin(), own.end());
    const std::optional<std::size_t> input = segment.input_of(slot);
    if (!input) break;
    name = segment.inputs.sources[*input].name;
  }
  return steps;
}

/// The shape of a source's images, from before they were flattened if they were.
std::optional<Shape> picture_shape(const StreamDescription& stream, std::size_t source) {
  const Shape& delivered = stream.schema.sources[source].shape;
  if (is_picture_shape(delivered)) return delivered;
  const std::vector<const PlacedStep*> chain =
      steps_for(stream, stream.schema.sources[source].name);
  for (std::size_t count = chain.size(); count > 0; --count) {
    const PlacedStep& placed = *chain[count - 1];
    if (placed.action == Action::apply_to_example) break;
    const bool reshapes = placed.as<ReshapeStep>() != nullptr;
    if (!reshapes && placed.input.shape != placed.output.shape) break;
    if (is_picture_shape(placed.input.shape)) return placed.input.shape;
  }
  return std::nullopt;
}

struct ShownSource {
  std::size_t index = 0;
  /// What each example is to be reshaped to, if it was flattened.
  std::optional<Shape> unflattened{};
};

ShownSource choose_shown(const StreamDescription& stream, const std::string& name) {
  const std::vector<SourceSpec>& sources = stream.schema.sources;
  const SourceSpec& first = name.empty() ? sources.front() : stream.schema[name];
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const SourceSpec& source = sources[index];
    const std::optional<Shape> shape = picture_shape(stream, index);
    if (!shape || (!name.empty() && source.name != name)) continue;
    if (*shape == source.shape) return {index};
    if (source.has_fixed_shape()) return {index, shape};
    fail<UsageError>(
        "contact_sheet: '{}' was flattened from images of different sizes; resize or crop them "
        "first, or leave out flatten",
        to_string(source));
  }
  fail<UsageError>(
      "contact_sheet: expected (height, width) or images of 1, 3 or 4 channels, got '{}'",
      to_string(first));
}

/// A class by its number and name, tags, the likeliest of a row of class weights, or a plain
/// number.
std::string label_text(const Tensor& target, const std::vector<std::string>& classes) {
  return visit_dtype(target.dtype(), [&]<typename T>(T /*zero*/) -> std::string {
    const std::span<const T> values = target.values<T>();
    if (values.size() > 1 && values.size() == classes.size()) {
      std::string tags;
      for (std::size_t tag = 0; tag < values.size(); ++tag) {
        if (static_cast<double>(values[tag]) == 1)
          tags += (tags.empty() ? "" : ", ") + classes[tag];
      }
      const std::size_t label = std::ranges::max_element(values) - values.begin();
      if (static_cast<double>(values[label]) == 0 || tags.size() > classes[label].size())
        return tags;
      return fmt::format("{} {}", label, classes[label]);
    }
    if (values.size() != 1) return "";
    std::string number = fmt::format("{}", +values[0]);
    if constexpr (std::is_integral_v<T>) {
      const auto label = static_cast<std::size_t>(+values[0]);
      if (label < classes.size() && classes[label] != number) return number + ' ' + classes[label];
    }
    return number;
  });
}

std::string label_or_caption(const Batch& batch, std::size_t row, const Schema& schema) {
  std::string text;
  for (std::size_t source = 0; source < schema.sources.size(); ++source) {
    const SourceSpec& spec = schema.sources[source];
    const Tensor values = row_tensor(batch.sources()[source], row);
    if (spec.name == "targets" && owner_of(spec, SourceKind::boxes, schema) == nullptr) {
      return label_text(values, schema.classes);
    }
    if (spec.kind != SourceKind::text || spec.dtype != DType::uint8) continue;
    text.assign(values.values<std::uint8_t>().begin(), values.values<std::uint8_t>().end());
  }
  return text;
}

void check_sheet_options(const ContactSheetOptions& options) {
  constexpr std::size_t most_examples = 4096;
  constexpr std::size_t most_cell_pixels = std::size_t{1} << 25;
  if (options.examples < 1 || options.examples > most_examples || options.columns < 1) {
    fail<UsageError>("contact_sheet: expected 1 to {} examples in 1 or more columns, got {} in {}",
                     most_examples, options.examples, options.columns);
  }
  const std::size_t side = options.cell_size;
  if (side < 32 || side > most_cell_pixels / options.examples / side) {
    fail<UsageError>(
        "contact_sheet: expected a cell_size of 32 or more, and up to {} pixels in all, got {} "
        "cells of {}",
        most_cell_pixels, options.examples, side);
  }
}

}  // namespace
}  // namespace detail

std::vector<std::uint8_t> contact_sheet(const DataStream& stream,
                                        const ContactSheetOptions& options) {
  using namespace detail;
  check_sheet_options(options);
  const ShownSource shown = choose_shown(*Access::impl(stream), options.source);
  const SourceSpec& spec = stream.schema().sources[shown.index];
  Sheet sheet{to_string(spec), spec.dtype,
              static_cast<int>(std::min(options.columns, options.examples)),
              static_cast<int>(options.cell_size)};
  for (const Batch& batch : Loader(stream, options.loader)) {
    const std::vector<std::string> keys = batch.keys();
    for (std::size_t row = 0; row < batch.size() && sheet.cells.size() < options.examples; ++row) {
      Tensor image = row_tensor(batch.sources()[shown.index], row);
      if (shown.unflattened) image = image.reshape(*shown.unflattened);
      SheetCell& cell = sheet.cells.emplace_back();
      cell.thumbnail = make_thumbnail(image, sheet.cell_size);
      cell.key = keys[row];
      cell.overlay = make_overlay(batch, row, stream.schema(), spec, cell.thumbnail);
      cell.label = label_or_caption(batch, row, stream.schema());
    }
    if (sheet.cells.size() == options.examples) break;
  }
  if (sheet.cells.empty()) fail<DataError>("contact_sheet: the stream gave no example to show");
  return draw_sheet(sheet);
}

}  // namespace headrace
