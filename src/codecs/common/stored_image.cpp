#include "src/codecs/common/stored_image.h"

#include <algorithm>

namespace headrace::detail {

Palette black_palette() {
  Palette palette;
  palette.fill({0, 0, 0, 255});
  return palette;
}

StoredImage StoredImage::allocate(Size size, int channels, DType dtype, Scratch& scratch) {
  const auto sample_bytes = static_cast<std::ptrdiff_t>(size_of(dtype));
  const std::ptrdiff_t pixel_bytes = channels * sample_bytes;
  const auto memory = scratch.allocate<std::uint8_t>(size.area() * pixel_bytes);
  return {.samples = {memory.data(), size, channels, sample_bytes, size.width * pixel_bytes,
                      pixel_bytes},
          .dtype = dtype,
          .highest = dtype == DType::uint8 ? 255U : 65535U,
          .memory = memory};
}

StoredImage StoredImage::allocate_indices(Size size, const Palette& palette, Scratch& scratch) {
  const auto memory = scratch.allocate<std::uint8_t>(3 * size.area());
  return {
      .samples = ImageView::planar(memory.data(), 1, size), .palette = palette, .memory = memory};
}

bool StoredImage::has_transparency() const {
  if (has_alpha_channel() || transparent) return true;
  return palette && std::ranges::any_of(*palette, [](const Rgba& entry) { return entry[3] < 255; });
}

}  // namespace headrace::detail
