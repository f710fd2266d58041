#include "tools/inspect/overlay.h"

#include <algorithm>
#include <cmath>

#include "src/base/core/convert.h"
#include "src/base/core/rows.h"
#include "src/image/shape.h"
#include "src/stream/kinds.h"
#include "tools/inspect/lettering.h"

namespace headrace::detail {
namespace {

/// Okabe and Ito's, which color-blind readers can tell apart.
Rgb color_for(std::uint64_t number) {
  constexpr std::array<Rgb, 7> colors = {{{240, 228, 66},
                                          {213, 94, 0},
                                          {86, 180, 233},
                                          {0, 158, 115},
                                          {204, 121, 167},
                                          {230, 159, 0},
                                          {0, 114, 178}}};
  return colors[number % colors.size()];
}

/// With a plane for each box, a pixel's tint is its last plane's number. Otherwise it is made of
/// all of the pixel's numbers.
void add_tints(const Tensor& mask, bool is_for_boxes, Size shown, Overlay& overlay) {
  if (mask.size() == 0) return;
  const Size size = image_size(mask.shape());
  overlay.tints.resize(shown.area());
  for (std::int64_t plane = 0; plane < channels_of(mask.shape()); ++plane) {
    const Tensor numbers = converted(mask.shape().size() == 3 ? mask[plane] : mask, DType::int64);
    for (std::int64_t pixel = 0; pixel < shown.area(); ++pixel) {
      const std::int64_t row = (2 * (pixel / shown.width) + 1) * size.height / shown.height / 2;
      const std::int64_t column = (2 * (pixel % shown.width) + 1) * size.width / shown.width / 2;
      const std::uint64_t number = numbers.values<std::int64_t>()[row * size.width + column];
      std::uint64_t& tint = overlay.tints[pixel];
      if (number != 0) tint = is_for_boxes ? plane + 1 : 3 * tint + number;
    }
  }
}

/// The class numbers that go with some boxes; none if there are none.
std::vector<std::int64_t> labels_of_boxes(const Batch& batch, std::size_t row, const Schema& schema,
                                          const SourceSpec& boxes) {
  for (std::size_t source = 0; source < schema.sources.size(); ++source) {
    const SourceSpec& spec = schema.sources[source];
    if (spec.kind != SourceKind::label || spec.belongs_to != boxes.name || spec.shape.size() != 1)
      continue;
    const Tensor labels = converted(row_tensor(batch.sources()[source], row), DType::int64);
    return {labels.values<std::int64_t>().begin(), labels.values<std::int64_t>().end()};
  }
  return {};
}

void draw_box(const Raster& raster, const Window& place, const Overlay::NamedBox& named) {
  const auto pixel = [](double at, Range range) {
    return range.begin + static_cast<int>(std::clamp<double>(at, 0, range.length() - 1));
  };
  const auto& [low, high] = named.box;
  const Window area{{pixel(low.y, place.rows), pixel(std::ceil(high.y) - 1, place.rows) + 1},
                    {pixel(low.x, place.columns), pixel(std::ceil(high.x) - 1, place.columns) + 1}};
  const Rgb color = color_for(named.number);
  for (int row = area.rows.begin; row < area.rows.end; ++row) {
    for (const int column : {area.columns.begin, area.columns.end - 1})
      raster.set(row, column, color);
  }
  for (int column = area.columns.begin; column < area.columns.end; ++column) {
    for (const int row : {area.rows.begin, area.rows.end - 1}) raster.set(row, column, color);
  }
  const bool fits = area.rows.begin + line_height < place.rows.end &&
                    area.columns.begin + opencv().text_width(named.name) + 2 < place.columns.end;
  if (fits) draw_letters(raster, area.rows.begin + 1, area.columns.begin + 2, named.name, color);
}

}  // namespace

Overlay make_overlay(const Batch& batch, std::size_t row, const Schema& schema,
                     const SourceSpec& image, const Thumbnail& thumbnail) {
  Overlay overlay;
  if (thumbnail.size.area() == 0) return overlay;
  const Point scale{1.0 * thumbnail.size.width / thumbnail.original.width,
                    1.0 * thumbnail.size.height / thumbnail.original.height};
  for (std::size_t source = 0; source < schema.sources.size(); ++source) {
    const SourceSpec& spec = schema.sources[source];
    if (image_of(spec, schema) != &image) continue;
    const Tensor values = row_tensor(batch.sources()[source], row);
    if (spec.kind == SourceKind::mask && is_pixel_map(spec) && !spec.is_channels_last &&
        !seems_channels_last(spec)) {
      add_tints(values, owner_of(spec, SourceKind::boxes, schema) != nullptr, thumbnail.size,
                overlay);
    }
    if (spec.kind != SourceKind::boxes) continue;
    const std::vector<std::int64_t> labels = labels_of_boxes(batch, row, schema, spec);
    std::size_t number = 0;
    for (const Box& box : read_boxes(values, spec.box_format, thumbnail.original)) {
      Overlay::NamedBox named{{{box.low.x * scale.x, box.low.y * scale.y},
                               {box.high.x * scale.x, box.high.y * scale.y}},
                              ++number};
      if (number <= labels.size()) {
        const auto label = static_cast<std::size_t>(labels[number - 1]);
        named.name = label < schema.classes.size() ? letters_of(schema.classes[label])
                                                   : std::to_string(labels[number - 1]);
      }
      if (named.box.has_area()) overlay.boxes.push_back(std::move(named));
    }
  }
  return overlay;
}

void draw_overlay(const Raster& raster, const Window& place, const Overlay& overlay) {
  const int width = place.columns.length();
  for (std::size_t pixel = 0; pixel < overlay.tints.size(); ++pixel) {
    if (overlay.tints[pixel] == 0) continue;
    std::uint8_t* levels =
        raster.at(place.rows.begin + pixel / width, place.columns.begin + pixel % width);
    for (const std::uint8_t level : color_for(overlay.tints[pixel])) {
      *levels = (*levels + level) / 2;
      ++levels;
    }
  }
  for (const Overlay::NamedBox& box : overlay.boxes) draw_box(raster, place, box);
}

}  // namespace headrace::detail
