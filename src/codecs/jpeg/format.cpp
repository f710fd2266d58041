#include "src/codecs/jpeg/format.h"

#include <algorithm>

namespace headrace::detail {
namespace {

Range mcus_along(Range pixels, int mcu, int image) {
  // Subsampled chroma is interpolated from its neighbours, which are at most a pixel away.
  const int margin = mcu > 8 ? 1 : 0;
  const int first = std::max(pixels.begin - margin, 0) / mcu;
  const int last = (std::min(pixels.end + margin, image) - 1) / mcu;
  // libjpeg does not interpolate chroma that is only a sample or two wide, so never cut a sliver.
  const bool sliver = first > 0 && margin > 0 && image - first * mcu <= mcu / 4;
  return {sliver ? first - 1 : first, last + 1};
}

}  // namespace

Window McuGrid::mcus_for(const Window& pixels) const {
  return {mcus_along(pixels.rows, mcu.height, image.height),
          mcus_along(pixels.columns, mcu.width, image.width)};
}

Window McuGrid::pixels_of(const Window& mcus) const {
  return area_of(mcus, mcu, image);
}

bool McuGrid::is_common() const {
  constexpr int longest_side = 65500;  // libjpeg's limit
  const auto is_side = [&](int side) { return side == 8 || (side == 16 && components == 3); };
  // An image that is all sliver is left to libjpeg and its special case.
  return (components == 1 || components == 3) && is_side(mcu.height) && is_side(mcu.width) &&
         image.width > 4 && image.height > 0 && std::max(image.height, image.width) <= longest_side;
}

}  // namespace headrace::detail
