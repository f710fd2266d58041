#include "src/codecs/jpeg/partial_decode.h"

#include <algorithm>
#include <array>

#include "src/codecs/jpeg/libjpeg.h"

namespace headrace::detail {
namespace {

void read_rows(Decompressor& jpeg, std::span<std::uint8_t> pixels, JDIMENSION end_row) {
  const std::size_t row_bytes = std::size_t{jpeg->output_width} * jpeg->output_components;
  const JDIMENSION first_row = jpeg->output_scanline;
  jpeg.guard([&] {
    while (jpeg->output_scanline < end_row) {
      std::array<JSAMPROW, 16> rows{};
      const auto count = std::min<JDIMENSION>(rows.size(), end_row - jpeg->output_scanline);
      for (JDIMENSION i = 0; i < count; ++i) {
        rows[i] = &pixels[(jpeg->output_scanline - first_row + i) * row_bytes];
      }
      jpeg_read_scanlines(jpeg.get(), rows.data(), count);
    }
  });
}

/// Has libjpeg meet any damage in a file of one scan, by decoding all of it as small as it can.
/// Skipping rows would be cheaper, but with some samplings it passes the end of a sound file.
void check_whole(Bytes file, Scratch& scratch) {
  Decompressor jpeg(file, Damage::refused);
  jpeg->scale_denom = DCTSIZE;
  jpeg.guard([&] { jpeg_start_decompress(jpeg.get()); });
  const auto row =
      scratch.allocate<std::uint8_t>(std::size_t{jpeg->output_width} * jpeg->output_components);
  while (jpeg->output_scanline < jpeg->output_height)
    read_rows(jpeg, row, jpeg->output_scanline + 1);
  jpeg.guard([&] { jpeg_finish_decompress(jpeg.get()); });
}

/// Packs RGB into the front of `pixels`. JPEG files hold CMYK inverted, as Adobe's software does.
void convert_cmyk(std::span<std::uint8_t> pixels) {
  for (std::size_t pixel = 0; pixel < pixels.size() / 4; ++pixel) {
    const int light = pixels[4 * pixel + 3];
    for (std::size_t channel = 0; channel < 3; ++channel) {
      pixels[3 * pixel + channel] = (pixels[4 * pixel + channel] * light + 127) / 255;
    }
  }
}

}  // namespace

ImageView decode_partially(const JpegHeader& header, const Window& window, Scratch& scratch,
                           Damage damage) {
  Decompressor jpeg(header.file, damage);
  const McuGrid& grid = header.format.grid;
  const bool is_cmyk = jpeg->num_components == 4;
  jpeg->out_color_space = is_cmyk ? JCS_CMYK : JCS_RGB;
  scratch.charge(jpeg.has_several_scans() ? jpeg.coefficient_bytes() : jpeg.row_bytes());
  if (damage == Damage::refused && !jpeg.has_several_scans()) check_whole(header.file, scratch);
  // This reads all of a file of several scans, and so checks it.
  jpeg.guard([&] { jpeg_start_decompress(jpeg.get()); });
  jpeg.accept_damage();

  Window decoded{window.rows, grid.pixels_of(grid.mcus_for(window)).columns};
  if (jpeg.smooths_blocks()) decoded = {{0, window.rows.end}, {0, grid.image.width}};
  JDIMENSION left = decoded.columns.begin;
  JDIMENSION width = decoded.columns.length();
  jpeg.guard([&] { jpeg_crop_scanline(jpeg.get(), &left, &width); });
  decoded.columns = {static_cast<int>(left), static_cast<int>(left + width)};

  const auto pixels =
      scratch.allocate<std::uint8_t>(decoded.size().area() * jpeg->output_components);
  jpeg.guard([&] { jpeg_skip_scanlines(jpeg.get(), decoded.rows.begin); });
  read_rows(jpeg, pixels, decoded.rows.end);
  if (is_cmyk) convert_cmyk(pixels);
  return ImageView::interleaved(pixels.data(), 3, decoded.size()).cropped(window.within(decoded));
}

}  // namespace headrace::detail
