#include <bit>

#include "src/base/core/fail.h"
#include "src/codecs/codecs.h"
#include "src/codecs/common/raster.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

constexpr std::size_t bmp_file_header_bytes = 14;
constexpr std::uint32_t bmp_core_header_bytes = 12;

enum class BmpCoding : std::uint32_t {
  plain = 0,
  runs8 = 1,
  runs4 = 2,
  masks = 3,
  alpha_masks = 6
};

struct BmpHeader {
  Size size;
  bool is_top_down = false;
  int bits = 0;
  BmpCoding coding = BmpCoding::plain;
  /// Where red, green and blue are in a pixel of more than 8 bits.
  std::array<std::uint32_t, 3> masks{};
  Palette palette{};
  Bytes data;

  bool has_masks() const { return coding == BmpCoding::masks || coding == BmpCoding::alpha_masks; }
  bool has_runs() const { return coding == BmpCoding::runs8 || coding == BmpCoding::runs4; }
};

bool is_supported(const BmpHeader& header) {
  switch (header.coding) {
    case BmpCoding::plain:
      return header.bits == 24 || (header.bits <= 32 && std::has_single_bit(0U + header.bits));
    case BmpCoding::runs8:
      return header.bits == 8;
    case BmpCoding::runs4:
      return header.bits == 4;
    case BmpCoding::masks:
    case BmpCoding::alpha_masks:
      return header.bits == 16 || header.bits == 32;
  }
  return false;
}

/// Reads the fields that follow the header's own size, and returns the palette's length.
std::uint32_t read_bmp_fields(FileCursor fields, bool is_core, BmpHeader& header) {
  const auto side = [&]() -> std::int64_t {
    return is_core ? fields.little_endian<std::uint16_t>() : fields.little_endian<std::int32_t>();
  };
  const std::int64_t width = side();
  const std::int64_t height = side();
  header.is_top_down = height < 0;
  header.size = checked_size("BMP", header.is_top_down ? -height : height, width);
  fields.take(2);  // The planes, always 1.
  header.bits = fields.little_endian<std::uint16_t>();
  std::uint32_t colours = 0;
  if (!fields.rest().empty()) {
    header.coding = static_cast<BmpCoding>(fields.little_endian<std::uint32_t>());
    fields.take(12);  // The data's size, which is often wrong, and the resolution.
    colours = fields.little_endian<std::uint32_t>();
  }
  if (!is_supported(header)) {
    fail<BadImage>("BMP with {} bits a pixel and compression {} is not supported", header.bits,
                   static_cast<std::uint32_t>(header.coding));
  }
  if (header.bits > 8) return 0;
  return colours == 0 ? 1U << header.bits : std::min(colours, 256U);
}

std::array<std::uint32_t, 3> read_bmp_masks(Bytes file, const BmpHeader& header) {
  if (!header.has_masks() && header.bits == 16) return {0x7C00, 0x03E0, 0x001F};
  if (!header.has_masks()) return {0xFF0000, 0x00FF00, 0x0000FF};
  // In a longer header or after the usual one, they are in the same place.
  FileCursor cursor("BMP", file);
  cursor.take(bmp_file_header_bytes + 40);
  std::array<std::uint32_t, 3> masks{};
  for (std::uint32_t& mask : masks) {
    mask = cursor.little_endian<std::uint32_t>();
    if (mask != 0 && !std::has_single_bit((std::uint64_t{mask} >> std::countr_zero(mask)) + 1)) {
      throw BadImage("the BMP's colour masks are damaged");
    }
  }
  return masks;
}

BmpHeader read_bmp_header(Bytes file) {
  FileCursor cursor("BMP", file);
  cursor.take(10);
  const std::size_t data_offset = cursor.little_endian<std::uint32_t>();
  const auto header_bytes = cursor.little_endian<std::uint32_t>();
  const bool is_core = header_bytes == bmp_core_header_bytes;
  BmpHeader header;
  std::size_t colours = read_bmp_fields({"BMP", cursor.take(header_bytes - 4)}, is_core, header);
  header.masks = read_bmp_masks(file, header);
  if (header.has_masks() && header_bytes == 40) cursor.take(12);

  // Some writers shorten the palette without saying so, and some leave it out of the offset.
  const auto position = [&] { return file.size() - cursor.rest().size(); };
  const std::size_t entry_bytes = is_core ? 3 : 4;
  if (data_offset > position())
    colours = std::min(colours, (data_offset - position()) / entry_bytes);
  for (Rgb& colour : std::span(header.palette).first(colours)) {
    const Bytes entry = cursor.take(entry_bytes);
    colour = {entry[2], entry[1], entry[0]};
  }
  if (data_offset > position()) cursor.take(data_offset - position());
  header.data = cursor.rest();
  return header;
}

/// Turns the bits under a mask into a byte.
class MaskedChannel {
 public:
  explicit MaskedChannel(std::uint32_t mask) {
    if (mask == 0) return;
    const int bits = std::min(std::popcount(mask), 8);
    shift_ = 32 - std::countl_zero(mask) - bits;
    highest_ = (1U << bits) - 1;
    for (std::uint32_t level = 0; level <= highest_; ++level)
      levels_[level] = level * 255 / highest_;
  }

  std::uint8_t operator()(std::uint32_t pixel) const { return levels_[pixel >> shift_ & highest_]; }

 private:
  int shift_ = 0;
  std::uint32_t highest_ = 0;
  std::array<std::uint8_t, 256> levels_{};
};

Raster read_bmp_rows(const BmpHeader& header, Scratch& scratch) {
  const auto [height, width] = header.size;
  const std::size_t row_bytes = (std::size_t{1} * width * header.bits + 7) / 8;
  const std::size_t stride = (row_bytes + 3) / 4 * 4;
  if (header.data.size() < (height - 1) * stride + row_bytes) fail_as_cut_off("BMP");
  const Raster raster(header.size, scratch);
  const auto convert = [&](const auto& colour_at) {
    for (int row = 0; row < height; ++row) {
      const std::uint8_t* line = &header.data[row * stride];
      for (int column = 0; column < width; ++column)
        raster.set(row, column, colour_at(line, column));
    }
    return raster;
  };
  if (header.bits <= 8) {
    return convert([&](const std::uint8_t* line, int column) {
      return header.palette[packed_value(line, column, header.bits)];
    });
  }
  if (header.bits == 24) {
    return convert([](const std::uint8_t* line, int column) {
      return Rgb{line[3 * column + 2], line[3 * column + 1], line[3 * column]};
    });
  }
  const MaskedChannel red(header.masks[0]);
  const MaskedChannel green(header.masks[1]);
  const MaskedChannel blue(header.masks[2]);
  return convert([&](const std::uint8_t* line, int column) {
    const std::uint32_t pixel = header.bits == 16
                                    ? load_little_endian<std::uint16_t>(line + 2 * column)
                                    : load_little_endian<std::uint32_t>(line + 4 * column);
    return Rgb{red(pixel), green(pixel), blue(pixel)};
  });
}

/// Pixels that the runs jump over have the palette's first colour.
Raster read_bmp_runs(const BmpHeader& header, Scratch& scratch) {
  enum Escape : std::uint8_t { end_of_row, end_of_picture, jump };
  const Size size = header.size;
  const Raster raster(size, scratch);
  raster.fill(header.palette[0]);
  FileCursor cursor("BMP", header.data);
  std::int64_t row = 0;
  std::int64_t column = 0;
  const auto paint = [&](Bytes values, int count) {
    // Some writers encode a row's padding too, but that is less than 4 bytes.
    if ((column + count - size.width) * header.bits >= 32)
      throw BadImage("the BMP is damaged: a run passes the end of its row");
    const std::size_t period = values.size() * 8 / header.bits;
    for (int i = 0; i < count && column + i < size.width; ++i) {
      const std::uint8_t index = packed_value(values.data(), i % period, header.bits);
      raster.set(row, column + i, header.palette[index]);
    }
    column += count;
  };
  while (row < size.height - 1 || (row == size.height - 1 && column < size.width)) {
    const Bytes code = cursor.take(2);
    if (code[0] > 0) {
      paint(code.last(1), code[0]);
    } else if (code[1] == end_of_row) {
      ++row;
      column = 0;
    } else if (code[1] == end_of_picture) {
      break;
    } else if (code[1] == jump) {
      column += cursor.byte();
      row += cursor.byte();
    } else {
      paint(cursor.take((code[1] * header.bits + 15) / 16 * 2), code[1]);
    }
  }
  return raster;
}

}  // namespace

bool is_bmp(Bytes file) {
  // Text may begin with "BM" too, but not go on with the size of one of the format's headers.
  constexpr std::array<std::uint32_t, 8> header_sizes = {12, 16, 40, 52, 56, 64, 108, 124};
  if (!has_at(file, 0, "BM") || file.size() < bmp_file_header_bytes + 4) return false;
  const auto size = load_little_endian<std::uint32_t>(&file[bmp_file_header_bytes]);
  return std::ranges::count(header_sizes, size) > 0;
}

DecodedImage decode_bmp(Bytes file, Scratch& scratch) {
  const BmpHeader header = read_bmp_header(file);
  const ImageView rows =
      (header.has_runs() ? read_bmp_runs : read_bmp_rows)(header, scratch).view();
  return {header.is_top_down ? rows : rows.upside_down()};
}

}  // namespace headrace::detail
