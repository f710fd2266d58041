#include "src/codecs/common/parsing.h"

#include <algorithm>

#include "src/base/core/fail.h"
#include "src/image/bad_image.h"

namespace headrace::detail {

Size checked_size(std::string_view format, std::int64_t height, std::int64_t width) {
  // This also bounds the rows that the libraries allocate for themselves.
  constexpr std::int64_t longest_side = 1'000'000;
  if (std::min(height, width) < 1 || std::max(height, width) > longest_side ||
      height * width > most_pixels) {
    fail<BadImage>("the {} is {}x{}; images may have from 1 to {} pixels, and up to {} a side",
                   format, height, width, most_pixels, longest_side);
  }
  return {static_cast<int>(height), static_cast<int>(width)};
}

void fail_as_cut_off(std::string_view format) {
  fail<BadImage>("the {} is cut off", format);
}

}  // namespace headrace::detail
