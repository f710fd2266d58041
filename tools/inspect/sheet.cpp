#include "tools/inspect/sheet.h"

#include <cmath>

#include <fmt/format.h>

#include "src/codecs/codecs.h"
#include "tools/inspect/lettering.h"

namespace headrace::detail {
namespace {

constexpr int sheet_gap = 8;
constexpr int caption_gap = 3;

/// Neither black nor white, so that padding of either color shows.
constexpr Rgb paper_color = {44, 48, 56};
constexpr Rgb label_color = {255, 255, 255};
constexpr Rgb note_color = {170, 178, 190};
constexpr Rgb not_finite_color = {255, 0, 255};

/// The values that are drawn as black and as white.
struct Shades {
  double black = 0;
  double white = 255;

  Rgb color_of(const double* values) const {
    Rgb color{};
    for (std::size_t channel = 0; channel < color.size(); ++channel) {
      const double share = (values[channel] - black) / (white - black);
      if (!std::isfinite(share)) return not_finite_color;
      color[channel] = std::lround(255 * std::clamp(share, 0.0, 1.0));
    }
    return color;
  }
};

/// One scale for the whole sheet, so that a dark image looks dark.
Shades shades_for(const Sheet& sheet) {
  if (sheet.dtype == DType::uint8) return {};
  Thumbnail all;
  for (const SheetCell& cell : sheet.cells) {
    all.lowest = std::min(all.lowest, cell.thumbnail.lowest);
    all.highest = std::max(all.highest, cell.thumbnail.highest);
  }
  if (all.lowest >= 0 && all.highest <= 1) return {0, 1};
  return {all.lowest, all.highest > all.lowest ? all.highest : all.lowest + 1};
}

/// As much of the start or the end of a text as fits a width.
std::string fitted_letters(std::string_view text, int width, bool keeps_end) {
  std::string letters = letters_of(text);
  // No letter is narrower than a pixel.
  std::size_t count = std::min<std::size_t>(letters.size(), width);
  const auto cut = [&] {
    if (count == letters.size()) return letters;
    return keeps_end ? ".." + letters.substr(letters.size() - count)
                     : letters.substr(0, count) + "..";
  };
  while (count > 0 && opencv().text_width(cut()) > width) --count;
  return cut();
}

void draw_thumbnail(const Raster& raster, int top, int left, const Thumbnail& thumbnail,
                    const Shades& shades) {
  const double* values = thumbnail.values.data();
  for (int row = 0; row < thumbnail.size.height; ++row) {
    for (int column = 0; column < thumbnail.size.width; ++column, values += 3)
      raster.set(top + row, left + column, shades.color_of(values));
  }
}

/// The label, with the size beside it if there is room, and the key below.
void draw_caption(const Raster& raster, int top, int left, const SheetCell& cell, int width) {
  const std::string label = fitted_letters(cell.label, width, false);
  draw_letters(raster, top, left, label, label_color);
  const Size original = cell.thumbnail.original;
  const std::string size = fmt::format("{}x{}", original.height, original.width);
  if (opencv().text_width(label + ' ' + size) <= width) {
    draw_letters(raster, top, left + width - opencv().text_width(size), size, note_color);
  }
  draw_letters(raster, top + line_height, left, fitted_letters(cell.key, width, true), note_color);
}

}  // namespace

std::vector<std::uint8_t> draw_sheet(const Sheet& sheet) {
  const int side = sheet.cell_size;
  const int count = static_cast<int>(sheet.cells.size());
  const int columns = std::min(sheet.columns, count);
  const Size pitch{side + caption_gap + 2 * line_height + sheet_gap, side + sheet_gap};
  const int head = 2 * sheet_gap + line_height;
  const Shades shades = shades_for(sheet);
  const std::string title = fitted_letters(
      fmt::format("{}; black is {:.3g} and white {:.3g}", sheet.title, shades.black, shades.white),
      1200, false);
  const int title_width = opencv().text_width(title);
  const Size size{head + (count + columns - 1) / columns * pitch.height,
                  sheet_gap + std::max(columns * pitch.width, title_width + sheet_gap)};

  Budget unlimited(std::numeric_limits<std::size_t>::max());
  Scratch scratch(unlimited, Use::scratch);
  const Raster raster(size, scratch);
  raster.fill(paper_color);
  draw_letters(raster, sheet_gap, sheet_gap, title, label_color);
  for (int index = 0; index < count; ++index) {
    const SheetCell& cell = sheet.cells[index];
    const int top = head + index / columns * pitch.height;
    const int left = sheet_gap + index % columns * pitch.width;
    const Size shown = cell.thumbnail.size;
    const Window place =
        Window::whole(shown).shifted(top + side - shown.height, left + (side - shown.width) / 2);
    draw_thumbnail(raster, place.rows.begin, place.columns.begin, cell.thumbnail, shades);
    draw_overlay(raster, place, cell.overlay);
    draw_caption(raster, top + side + caption_gap, left, cell, side);
  }
  return encode_png({raster.at(0), raster.at(size.height)}, size);
}

}  // namespace headrace::detail
