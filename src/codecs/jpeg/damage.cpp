#include "src/codecs/jpeg/damage.h"

#include <algorithm>

#include "src/base/core/fail.h"
#include "src/image/bad_image.h"

namespace headrace::detail {

void fail_as_damaged(std::string_view cause) {
  fail<BadImage>(
      "the JPEG is damaged: {}; to take its wrong pixels, use accept_damage (--accept-damage)",
      cause);
}

bool is_padding(Bytes data, std::size_t extra, std::size_t checked) {
  if (extra == 0) return true;
  if (extra > data.size()) return false;
  const auto is_filling = [](std::uint8_t byte) { return byte == 0 || byte == 0xFF; };
  if (!std::ranges::all_of(data.last(extra), is_filling)) return false;
  const Bytes used = data.first(data.size() - extra);
  const auto is_zero = [](std::uint8_t byte) { return byte == 0; };
  return used.size() < checked || !std::ranges::all_of(used.last(checked), is_zero);
}

}  // namespace headrace::detail
