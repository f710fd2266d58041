#pragma once

#include <string>
#include <string_view>

#include "tools/inspect/raster.h"

namespace headrace::detail {

/// The room for one character, with the space after and below it.
inline constexpr Size letter_size{11, 6};

/// A byte for each character of UTF-8 text. All but printable ASCII become the font's empty box.
std::string letters_of(std::string_view text);

/// Writes what `letters_of` gave, from its top left corner on. It must fit.
void draw_letters(const Raster& raster, int top, int left, std::string_view letters,
                  const Rgb& colour);

}  // namespace headrace::detail
