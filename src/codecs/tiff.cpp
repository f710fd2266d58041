// libtiff's own conversion multiplies by alpha and rounds 16-bit samples, so it serves only for the
// colour spaces that take arithmetic. The others are put together here, from the decoded tiles.

#include <bit>

#include <tiff.h>

#include "src/base/core/fail.h"
#include "src/codecs/codecs.h"
#include "src/codecs/common/raster.h"
#include "src/codecs/tiff_file.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

/// The samples of a pixel that make its colour.
int colour_samples(const TiffFile::Layout& layout) {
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
      fail<BadImage>("TIFF in colour space {} is not supported", layout.photometric);
  }
}

void check_tiff_support(const TiffFile::Layout& layout) {
  const int colours = colour_samples(layout);
  // A few more are alpha or padding. Many more are bands, which would be lost in silence.
  if (layout.samples < colours || layout.samples > 2 * colours) {
    fail<BadImage>("TIFF with {} samples a pixel is not supported", layout.samples);
  }
  if (layout.sample_format != SAMPLEFORMAT_UINT && layout.sample_format != SAMPLEFORMAT_VOID) {
    throw BadImage("TIFF with signed or floating-point samples is not supported");
  }
  const int fewest = colours == 1 ? 1 : 8;
  const int most = layout.photometric == PHOTOMETRIC_PALETTE ? 8 : 16;
  if (!std::has_single_bit(layout.bits) || layout.bits < fewest || layout.bits > most) {
    fail<BadImage>("{}-bit TIFF is not supported", layout.bits);
  }
}

std::size_t tile_row_bytes(const TiffFile::Layout& layout) {
  const std::size_t samples = layout.is_planar ? 1 : layout.samples;
  return (samples * layout.tile.width * layout.bits + 7) / 8;
}

/// Of 16 bits, the high 8.
std::uint8_t tiff_sample(const std::uint8_t* line, std::size_t index, int bits) {
  if (bits == 8) return line[index];
  if (bits < 8) return packed_value(line, index, bits);
  return line[2 * index + (std::endian::native == std::endian::little ? 1 : 0)];
}

/// Copies one tile's part of some channels into the page's interleaved samples.
void place_tile(const TiffFile::Layout& layout, Bytes tile, const Window& area, Range channels,
                std::span<std::uint8_t> page) {
  const std::size_t colours = page.size() / layout.size.area();
  const std::size_t step = layout.is_planar ? 1 : layout.samples;
  for (int row = 0; row < area.rows.length(); ++row) {
    const std::uint8_t* line = &tile[row * tile_row_bytes(layout)];
    const std::size_t first = std::size_t{1} * (area.rows.begin + row) * layout.size.width;
    std::uint8_t* output = &page[(first + area.columns.begin) * colours + channels.begin];
    for (int column = 0; column < area.columns.length(); ++column) {
      for (int channel = 0; channel < channels.length(); ++channel)
        output[column * colours + channel] =
            tiff_sample(line, column * step + channel, layout.bits);
    }
  }
}

/// A byte for each colour sample, interleaved.
Bytes read_tiff_samples(TiffFile& tiff, Scratch& scratch) {
  const TiffFile::Layout& layout = tiff.layout();
  const int colours = colour_samples(layout);
  const auto page = scratch.allocate<std::uint8_t>(colours * layout.size.area());
  const auto tile = scratch.allocate<std::uint8_t>(layout.tile.height * tile_row_bytes(layout));
  const Size count = cells_in(layout.size, layout.tile);
  const int together = layout.is_planar ? 1 : colours;
  for (int plane = 0; plane < colours; plane += together) {
    for (int row = 0; row < count.height; ++row) {
      for (int column = 0; column < count.width; ++column) {
        const Window cell{{row, row + 1}, {column, column + 1}};
        const Window area = area_of(cell, layout.tile, layout.size);
        tiff.read_tile(area.rows.begin, area.columns.begin, plane, tile);
        place_tile(layout, tile, area, {plane, plane + together}, page);
      }
    }
  }
  return page;
}

Palette tiff_palette(const TiffFile& tiff) {
  const int levels = 1 << std::min<int>(tiff.layout().bits, 8);
  Palette palette = grey_palette(levels);
  if (tiff.layout().photometric == PHOTOMETRIC_MINISWHITE) {
    std::reverse(palette.begin(), palette.begin() + levels);
  } else if (tiff.layout().photometric == PHOTOMETRIC_PALETTE) {
    const auto map = tiff.colour_map();
    for (int index = 0; index < levels; ++index) {
      for (int channel = 0; channel < 3; ++channel)
        palette[index][channel] = map[channel][index] >> 8;
    }
  }
  return palette;
}

/// An image of the colour that `colour_of` gives for each pixel's number.
template <typename ColourOf>
ImageView painted(Size size, Scratch& scratch, const ColourOf& colour_of) {
  const Raster raster(size, scratch);
  for (std::int64_t pixel = 0; pixel < size.area(); ++pixel) raster.set(0, pixel, colour_of(pixel));
  return raster.view();
}

ImageView convert_with_libtiff(TiffFile& tiff, Scratch& scratch) {
  const TiffFile::Layout& layout = tiff.layout();
  const auto pixels = scratch.allocate<std::uint32_t>(layout.size.area());
  scratch.charge(layout.tile.area() * layout.samples * layout.bits / 8);
  tiff.read_converted(pixels);
  return painted(layout.size, scratch, [&](std::int64_t pixel) {
    const auto byte = [&](int shift) { return static_cast<std::uint8_t>(pixels[pixel] >> shift); };
    return Rgb{byte(0), byte(8), byte(16)};
  });
}

ImageView tiff_pixels(TiffFile& tiff, Scratch& scratch) {
  const TiffFile::Layout& layout = tiff.layout();
  if (layout.photometric == PHOTOMETRIC_YCBCR || layout.photometric == PHOTOMETRIC_CIELAB) {
    return convert_with_libtiff(tiff, scratch);
  }
  const Bytes samples = read_tiff_samples(tiff, scratch);
  if (layout.photometric == PHOTOMETRIC_RGB) {
    return ImageView::interleaved(samples.data(), 3, layout.size);
  }
  if (layout.photometric == PHOTOMETRIC_SEPARATED) {
    return painted(layout.size, scratch, [&](std::int64_t pixel) {
      const Bytes inks = samples.subspan(4 * pixel, 4);
      const auto light = [&](int ink) -> std::uint8_t {
        return ((255 - inks[ink]) * (255 - inks[3]) + 127) / 255;
      };
      return Rgb{light(0), light(1), light(2)};
    });
  }
  const Palette palette = tiff_palette(tiff);
  return painted(layout.size, scratch, [&](std::int64_t pixel) { return palette[samples[pixel]]; });
}

}  // namespace

bool is_tiff(Bytes file) {
  // '+' is BigTIFF's.
  return has_at(file, 0, {"II*\0", 4}) || has_at(file, 0, {"MM\0*", 4}) ||
         has_at(file, 0, {"II+\0", 4}) || has_at(file, 0, {"MM\0+", 4});
}

DecodedImage decode_tiff(Bytes file, Scratch& scratch) {
  TiffFile tiff(file);
  check_tiff_support(tiff.layout());
  return {tiff_pixels(tiff, scratch), tiff.layout().orientation};
}

}  // namespace headrace::detail
