#pragma once

#include <string>
#include <string_view>

#include "src/image/opencv.h"
#include "tools/inspect/raster.h"

namespace headrace::detail {

/// A line of text, with the space below it.
inline constexpr int line_height = 13;

/// A byte for each character of UTF-8 text. The font has only printable ASCII, so others become
/// "?".
inline std::string letters_of(std::string_view text) {
  std::string letters;
  for (const unsigned char unit : text) {
    const bool continues_character = (unit & 0xC0) == 0x80;
    if (!continues_character) letters += unit >= ' ' && unit <= '~' ? static_cast<char>(unit) : '?';
  }
  return letters;
}

/// Writes what `letters_of` gave, from its top left corner on.
inline void draw_letters(const Raster& raster, int top, int left, std::string_view letters,
                         const Rgb& color) {
  opencv().write_text({raster.at(0), raster.size()}, letters, {1.0 * left, top + line_height - 4.0},
                      color);
}

}  // namespace headrace::detail
