// libtiff's own conversion multiplies by alpha and rounds 16-bit samples, so it serves only for the
// color spaces that take arithmetic. The others are put together here, from the decoded tiles.

#include <algorithm>
#include <bit>
#include <cstring>

#include <tiff.h>

#include "src/base/core/fail.h"
#include "src/codecs/codecs.h"
#include "src/codecs/common/parsing.h"
#include "src/codecs/tiff_file.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

/// The samples of a pixel that make its color.
int color_samples(const TiffFile::Layout& layout) {
  switch (layout.photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_PALETTE:
      return 1;
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_YCBCR:
    case PHOTOMETRIC_CIELAB:
      return 3;
    case PHOTOMETRIC_SEPARATED:
      return 4;
    default:
      fail<BadImage>("TIFF in color space {} is not supported", layout.photometric);
  }
}

/// Whether the samples are grey, indices or RGB, and not a color space that has to be converted.
bool is_kept_as_stored(const TiffFile::Layout& layout) {
  return color_samples(layout) == 1 || layout.photometric == PHOTOMETRIC_RGB;
}

/// The samples of a pixel that are decoded: those of its color, and alpha if the color is kept.
int decoded_samples(const TiffFile::Layout& layout) {
  const int colors = color_samples(layout);
  const bool has_alpha = layout.samples > colors && layout.names_alpha;
  return colors + (has_alpha && is_kept_as_stored(layout) ? 1 : 0);
}

/// The type that holds a sample. Throws `BadImage` for any kind of TIFF that is not supported.
DType checked_sample_type(const TiffFile::Layout& layout) {
  const int colors = color_samples(layout);
  // A few more are alpha or padding. Many more are bands, which would be lost in silence.
  if (layout.samples < colors || layout.samples > 2 * colors) {
    fail<BadImage>("TIFF with {} samples a pixel is not supported", layout.samples);
  }
  const std::uint16_t format = layout.sample_format;
  const bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
  // Masks and depth maps come as one band of any of these.
  if (layout.samples == 1 && layout.photometric != PHOTOMETRIC_PALETTE) {
    if (layout.bits == 32 && format == SAMPLEFORMAT_IEEEFP) return DType::float32;
    if (layout.bits == 32 && is_unsigned) return DType::uint32;
    if (layout.bits == 32 && format == SAMPLEFORMAT_INT) return DType::int32;
    if (layout.bits == 16 && format == SAMPLEFORMAT_INT) return DType::int16;
  }
  if (!is_unsigned) throw BadImage("TIFF with signed or floating-point samples is not supported");
  const int fewest = colors == 1 ? 1 : 8;
  const int most = layout.photometric == PHOTOMETRIC_PALETTE ? 8 : 16;
  if (!std::has_single_bit(layout.bits) || layout.bits < fewest || layout.bits > most) {
    fail<BadImage>("{}-bit TIFF is not supported", layout.bits);
  }
  return layout.bits == 16 ? DType::uint16 : DType::uint8;
}

std::size_t tile_row_bytes(const TiffFile::Layout& layout) {
  const std::size_t samples = layout.is_planar ? 1 : layout.samples;
  return (samples * layout.tile.width * layout.bits + 7) / 8;
}

/// Copies one tile's part of some channels into the page's interleaved samples.
void place_tile(const TiffFile::Layout& layout, Bytes tile, const Window& area, Range channels,
                const StoredImage& page) {
  const std::size_t sample_bytes = size_of(page.dtype);
  const std::size_t pixel_bytes = page.samples.column_step;
  const std::size_t copied_bytes = channels.length() * sample_bytes;
  const std::size_t step = layout.is_planar ? 1 : layout.samples;
  const std::size_t width = area.columns.length();
  const int bits = layout.bits;
  for (int row = 0; row < area.rows.length(); ++row) {
    const std::uint8_t* line = &tile[row * tile_row_bytes(layout)];
    std::uint8_t* output = page.row(area.rows.begin + row) + area.columns.begin * pixel_bytes +
                           channels.begin * sample_bytes;
    if (bits >= 8 && step * sample_bytes == pixel_bytes) {
      std::memcpy(output, line, width * pixel_bytes);
      continue;
    }
    for (std::size_t column = 0; column < width; ++column, output += pixel_bytes) {
      for (std::size_t byte = 0; byte < copied_bytes; ++byte) {
        const std::size_t index = column * step * sample_bytes + byte;
        output[byte] = bits < 8 ? packed_value(line, index, bits) : line[index];
      }
    }
  }
}

void read_tiles(TiffFile& tiff, const StoredImage& page, Scratch& scratch) {
  const TiffFile::Layout& layout = tiff.layout();
  const auto tile = scratch.allocate<std::uint8_t>(layout.tile.height * tile_row_bytes(layout));
  const Size count = cells_in(layout.size, layout.tile);
  const int together = layout.is_planar ? 1 : page.samples.channels;
  for (int plane = 0; plane < page.samples.channels; plane += together) {
    for (int row = 0; row < count.height; ++row) {
      for (int column = 0; column < count.width; ++column) {
        const Window cell{{row, row + 1}, {column, column + 1}};
        const Window area = area_of(cell, layout.tile, layout.size);
        tiff.read_tile(area.rows.begin, area.columns.begin, plane, tile);
        place_tile(layout, tile, area, {plane, plane + together}, page);
      }
    }
  }
}

Palette tiff_palette(const TiffFile& tiff) {
  Palette palette = black_palette();
  const auto map = tiff.color_map();
  for (int index = 0; index < 1 << tiff.layout().bits; ++index) {
    for (int channel = 0; channel < 3; ++channel)
      palette[index][channel] = map[channel][index] >> 8;
  }
  return palette;
}

StoredImage read_tiff_samples(TiffFile& tiff, DType dtype, Scratch& scratch) {
  const TiffFile::Layout& layout = tiff.layout();
  const int channels = decoded_samples(layout);
  std::optional<Palette> palette;
  if (layout.photometric == PHOTOMETRIC_PALETTE) palette = tiff_palette(tiff);
  StoredImage page = palette && channels == 1
                         ? StoredImage::allocate_indices(layout.size, *palette, scratch)
                         : StoredImage::allocate(layout.size, channels, dtype, scratch);
  page.palette = palette;
  if (layout.bits < 8) page.highest = (1U << layout.bits) - 1;
  page.is_inverted = layout.photometric == PHOTOMETRIC_MINISWHITE;
  page.is_premultiplied = layout.is_premultiplied && page.has_alpha_channel() && !palette;
  read_tiles(tiff, page, scratch);
  return page;
}

/// An RGB image in which `level_of(pixel's number, channel)` gives each byte.
template <typename LevelOf>
StoredImage painted(Size size, Scratch& scratch, const LevelOf& level_of) {
  const StoredImage image = StoredImage::allocate(size, 3, DType::uint8, scratch);
  std::uint8_t* next = image.row(0);
  for (std::int64_t pixel = 0; pixel < size.area(); ++pixel) {
    for (int channel = 0; channel < 3; ++channel) *next++ = level_of(pixel, channel);
  }
  return image;
}

StoredImage convert_with_libtiff(TiffFile& tiff, Scratch& scratch) {
  const TiffFile::Layout& layout = tiff.layout();
  const auto pixels = scratch.allocate<std::uint32_t>(layout.size.area());
  scratch.charge(layout.tile.area() * layout.samples * layout.bits / 8);
  tiff.read_converted(pixels);
  return painted(layout.size, scratch,
                 [&](std::int64_t pixel, int channel) { return pixels[pixel] >> 8 * channel; });
}

/// Of inks that have 16 bits, only the high 8 count.
StoredImage convert_cmyk(const StoredImage& inks, Scratch& scratch) {
  const auto light = [&](std::int64_t sample) {
    if (inks.dtype == DType::uint8) return 255 - inks.memory[sample];
    return 255 - (inks.row<std::uint16_t>(0)[sample] >> 8);
  };
  return painted(inks.samples.size, scratch, [&](std::int64_t pixel, int channel) {
    return (light(4 * pixel + channel) * light(4 * pixel + 3) + 127) / 255;
  });
}

}  // namespace

bool is_tiff(Bytes file) {
  // '+' is BigTIFF's.
  return has_at(file, 0, {"II*\0", 4}) || has_at(file, 0, {"MM\0*", 4}) ||
         has_at(file, 0, {"II+\0", 4}) || has_at(file, 0, {"MM\0+", 4});
}

ImageHeader read_tiff_header(Bytes file) {
  const TiffFile tiff(file);
  const TiffFile::Layout& layout = tiff.layout();
  const DType dtype = checked_sample_type(layout);
  ImageHeader header{.format = "TIFF", .size = layout.size, .orientation = layout.orientation};
  if (!is_kept_as_stored(layout)) return header;
  header.channels = decoded_samples(layout);
  header.bits = static_cast<int>(8 * size_of(dtype));
  return header;
}

StoredImage decode_tiff(Bytes file, Scratch& scratch) {
  TiffFile tiff(file);
  const DType dtype = checked_sample_type(tiff.layout());
  if (is_kept_as_stored(tiff.layout())) return read_tiff_samples(tiff, dtype, scratch);
  if (tiff.layout().photometric != PHOTOMETRIC_SEPARATED)
    return convert_with_libtiff(tiff, scratch);
  return convert_cmyk(read_tiff_samples(tiff, dtype, scratch), scratch);
}

}  // namespace headrace::detail
