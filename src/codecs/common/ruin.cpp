#include "src/codecs/common/ruin.h"

#include <algorithm>
#include <cstdlib>

#include "src/base/core/fail.h"
#include "src/codecs/common/color_row.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

void refuse_lost_bits(const StoredImage& image) {
  const ImageView& samples = image.samples;
  const std::uint32_t sixteenth = (image.highest + 1) / 16;
  std::uint16_t peak = 0;
  for (int row = 0; row < samples.size.height && peak < sixteenth; ++row) {
    const std::uint16_t* pixel = image.row<std::uint16_t>(row);
    for (int column = 0; column < samples.size.width; ++column, pixel += samples.channels)
      peak = std::max(peak, *std::max_element(pixel, pixel + image.color_channels()));
  }
  if (peak == 0 || peak >= sixteenth) return;
  fail<BadImage>(
      "its highest value is {} of a possible {}, so 8 bits would leave little of it; start the "
      "pipeline with decode(dtype=uint16)",
      peak, image.highest);
}

/// Whether alpha varies while the color does not. An ordinary picture shows a second color
/// within its first rows, so this seldom reads far.
bool is_drawn_in_alpha(ColorRow& colors, Size size) {
  constexpr int visible_difference = 16;
  const int faint = static_cast<int>(colors.white() / 8);
  colors.read(0);
  const std::array first = {colors.plane(0)[0], colors.plane(1)[0], colors.plane(2)[0]};
  int lowest_alpha = 65535;
  int highest_alpha = 0;
  std::int64_t stray_pixels = 0;
  for (int row = 0; row < size.height; ++row) {
    colors.read(row);
    for (int column = 0; column < size.width; ++column) {
      const int alpha = colors.plane(ColorRow::alpha)[column];
      lowest_alpha = std::min(lowest_alpha, alpha);
      highest_alpha = std::max(highest_alpha, alpha);
      const auto differs = [&](int channel) {
        return std::abs(colors.plane(channel)[column] - first[channel]) >= visible_difference;
      };
      if (!differs(0) && !differs(1) && !differs(2)) continue;
      // Where a program has divided by alpha, a stroke's faint edge has colors of rounding noise.
      if (alpha == 0 || alpha > faint) return false;
      ++stray_pixels;
    }
  }
  return highest_alpha - lowest_alpha > faint && stray_pixels <= size.area() / 16;
}

}  // namespace

void refuse_ruin(const StoredImage& image, const PixelForm& form, Scratch& scratch) {
  if (form.refuses_lost_bits && image.dtype == DType::uint16 && form.dtype == DType::uint8)
    refuse_lost_bits(image);
  const bool drops_alpha = form.channels != 4 && !form.background;
  if (!form.refuses_lost_alpha || !drops_alpha || !image.has_transparency()) return;
  ColorRow colors(image, form.dtype, scratch);
  if (!is_drawn_in_alpha(colors, image.samples.size)) return;
  throw BadImage(
      "it is drawn only in its alpha channel, and is one plain color without it; start the "
      "pipeline with decode(background=[255, 255, 255]) or decode(channels=4)");
}

}  // namespace headrace::detail
