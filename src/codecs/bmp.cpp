#include <algorithm>
#include <bit>

#include "src/base/core/fail.h"
#include "src/codecs/codecs.h"
#include "src/codecs/common/parsing.h"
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
  /// Where red, green, blue and alpha are in a pixel of more than 8 bits.
  std::array<std::uint32_t, 4> masks{};
  Palette palette = black_palette();
  Bytes data;

  bool has_masks() const { return coding == BmpCoding::masks || coding == BmpCoding::alpha_masks; }
  bool has_runs() const { return coding == BmpCoding::runs8 || coding == BmpCoding::runs4; }

  int channels() const {
    if (bits <= 8) return 1;
    return masks[3] == 0 ? 3 : 4;
  }

  /// Whether a channel has more than 8 bits.
  bool is_deep() const {
    return std::ranges::any_of(masks, [](std::uint32_t mask) { return std::popcount(mask) > 8; });
  }

  std::size_t row_bytes() const { return (std::size_t{1} * size.width * bits + 7) / 8; }
  std::size_t stride() const { return (row_bytes() + 3) / 4 * 4; }

  /// The picture's row that is the file's `row`, and the other way round.
  std::int64_t flipped(std::int64_t row) const { return is_top_down ? row : size.height - 1 - row; }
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
  std::uint32_t colors = 0;
  if (!fields.rest().empty()) {
    header.coding = static_cast<BmpCoding>(fields.little_endian<std::uint32_t>());
    fields.take(12);  // The data's size, which is often wrong, and the resolution.
    colors = fields.little_endian<std::uint32_t>();
  }
  if (!is_supported(header)) {
    fail<BadImage>("BMP with {} bits a pixel and compression {} is not supported", header.bits,
                   static_cast<std::uint32_t>(header.coding));
  }
  if (header.bits > 8) return 0;
  return colors == 0 ? 1U << header.bits : std::min(colors, 256U);
}

bool has_gap(std::uint32_t mask) {
  return mask != 0 && !std::has_single_bit((std::uint64_t{mask} >> std::countr_zero(mask)) + 1);
}

/// As in Pillow, a pixel's fourth byte is alpha only if a mask says so.
std::array<std::uint32_t, 4> read_bmp_masks(Bytes file, std::uint32_t header_bytes,
                                            const BmpHeader& header) {
  if (!header.has_masks() && header.bits == 16) return {0x7C00, 0x03E0, 0x001F, 0};
  if (!header.has_masks()) return {0xFF0000, 0x00FF00, 0x0000FF, 0};
  // In a longer header or after the usual one, they are in the same place.
  FileCursor cursor("BMP", file);
  cursor.take(bmp_file_header_bytes + 40);
  std::array<std::uint32_t, 4> masks{};
  for (std::uint32_t& mask : std::span(masks).first(3)) {
    mask = cursor.little_endian<std::uint32_t>();
    if (has_gap(mask)) throw BadImage("the BMP's color masks are damaged");
  }
  if (header_bytes < 56 && header.coding != BmpCoding::alpha_masks) return masks;
  // Some writers leave this field unset, or name bits that a pixel does not have.
  const auto alpha = cursor.little_endian<std::uint32_t>();
  if (!has_gap(alpha) && std::uint64_t{alpha} >> header.bits == 0) masks[3] = alpha;
  return masks;
}

BmpHeader parse_bmp(Bytes file) {
  FileCursor cursor("BMP", file);
  cursor.take(10);
  const std::size_t data_offset = cursor.little_endian<std::uint32_t>();
  const auto header_bytes = cursor.little_endian<std::uint32_t>();
  const bool is_core = header_bytes == bmp_core_header_bytes;
  BmpHeader header;
  std::size_t colors = read_bmp_fields({"BMP", cursor.take(header_bytes - 4)}, is_core, header);
  header.masks = read_bmp_masks(file, header_bytes, header);
  if (header.has_masks() && header_bytes == 40) cursor.take(12);

  // Some writers shorten the palette without saying so, and some leave it out of the offset.
  const auto position = [&] { return file.size() - cursor.rest().size(); };
  const std::size_t entry_bytes = is_core ? 3 : 4;
  if (data_offset > position()) colors = std::min(colors, (data_offset - position()) / entry_bytes);
  for (Rgba& color : std::span(header.palette).first(colors)) {
    const Bytes entry = cursor.take(entry_bytes);
    color = {entry[2], entry[1], entry[0], 255};
  }
  if (data_offset > position()) cursor.take(data_offset - position());
  header.data = cursor.rest();
  const std::size_t all_rows = (header.size.height - 1) * header.stride() + header.row_bytes();
  if (!header.has_runs() && header.data.size() < all_rows) fail_as_cut_off("BMP");
  return header;
}

/// Scales the bits under a mask to the range of `T`, which is uint16 if any mask has more than 8.
template <typename T>
class MaskedChannel {
 public:
  explicit MaskedChannel(std::uint32_t mask) {
    if (mask == 0) return;
    bits_ = std::min(std::popcount(mask), 16);
    shift_ = 32 - std::countl_zero(mask) - bits_;
    highest_ = (1U << bits_) - 1;
    for (std::uint32_t level = 0; bits_ <= 8 && level <= highest_; ++level)
      levels_[level] = level * 255 / highest_ * (sizeof(T) == 1 ? 1 : 257);
  }

  T operator()(std::uint32_t pixel) const {
    const std::uint32_t level = pixel >> shift_ & highest_;
    if (sizeof(T) == 1 || bits_ <= 8) return levels_[level];
    return level << (16 - bits_) | level >> (2 * bits_ - 16);
  }

 private:
  int bits_ = 0;
  int shift_ = 0;
  std::uint32_t highest_ = 0;
  std::array<T, 256> levels_{};
};

/// Calls `write(stored row, row of samples)` for each row.
template <typename T, typename Write>
void for_each_bmp_row(const BmpHeader& header, const StoredImage& image, const Write& write) {
  for (int row = 0; row < header.size.height; ++row)
    write(&header.data[row * header.stride()], image.row<T>(header.flipped(row)));
}

template <typename T>
void read_masked_bmp_rows(const BmpHeader& header, const StoredImage& image) {
  const MaskedChannel<T> red(header.masks[0]);
  const MaskedChannel<T> green(header.masks[1]);
  const MaskedChannel<T> blue(header.masks[2]);
  const MaskedChannel<T> alpha(header.masks[3]);
  const int width = header.size.width;
  const bool is_short = header.bits == 16;
  const bool has_alpha = image.has_alpha_channel();
  for_each_bmp_row<T>(header, image, [&](const std::uint8_t* line, T* output) {
    for (int column = 0; column < width; ++column) {
      const std::uint32_t pixel = is_short ? load_little_endian<std::uint16_t>(line + 2 * column)
                                           : load_little_endian<std::uint32_t>(line + 4 * column);
      *output++ = red(pixel);
      *output++ = green(pixel);
      *output++ = blue(pixel);
      if (has_alpha) *output++ = alpha(pixel);
    }
  });
}

void read_bmp_rows(const BmpHeader& header, const StoredImage& image) {
  if (header.is_deep()) return read_masked_bmp_rows<std::uint16_t>(header, image);
  if (header.bits == 16 || header.bits == 32)
    return read_masked_bmp_rows<std::uint8_t>(header, image);
  const int width = header.size.width;
  const int bits = header.bits;
  const auto unpack_indices = [=](const std::uint8_t* line, std::uint8_t* output) {
    for (int column = 0; column < width; ++column)
      output[column] = packed_value(line, column, bits);
  };
  const auto reverse_channels = [=](const std::uint8_t* line, std::uint8_t* output) {
    for (int first = 0; first < 3 * width; first += 3) {
      output[first] = line[first + 2];
      output[first + 1] = line[first + 1];
      output[first + 2] = line[first];
    }
  };
  if (bits <= 8) return for_each_bmp_row<std::uint8_t>(header, image, unpack_indices);
  for_each_bmp_row<std::uint8_t>(header, image, reverse_channels);
}

/// Pixels that the runs jump over have the index 0.
void read_bmp_runs(const BmpHeader& header, const StoredImage& image) {
  enum Escape : std::uint8_t { end_of_row, end_of_picture, jump };
  const Size size = header.size;
  std::fill_n(image.row(0), size.area(), 0);
  FileCursor cursor("BMP", header.data);
  std::int64_t row = 0;
  std::int64_t column = 0;
  const auto paint = [&](Bytes values, int count) {
    // Some writers encode a row's padding too, but that is less than 4 bytes.
    if ((column + count - size.width) * header.bits >= 32)
      throw BadImage("the BMP is damaged: a run passes the end of its row");
    const std::size_t period = values.size() * 8 / header.bits;
    std::uint8_t* indices = image.row(header.flipped(row));
    for (int i = 0; i < count && column + i < size.width; ++i)
      indices[column + i] = packed_value(values.data(), i % period, header.bits);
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
}

}  // namespace

bool is_bmp(Bytes file) {
  // Text may begin with "BM" too, but not go on with the size of one of the format's headers.
  constexpr std::array<std::uint32_t, 8> header_sizes = {12, 16, 40, 52, 56, 64, 108, 124};
  if (!has_at(file, 0, "BM") || file.size() < bmp_file_header_bytes + 4) return false;
  const auto size = load_little_endian<std::uint32_t>(&file[bmp_file_header_bytes]);
  return std::ranges::count(header_sizes, size) > 0;
}

ImageHeader read_bmp_header(Bytes file) {
  const BmpHeader header = parse_bmp(file);
  return {.format = "BMP",
          .size = header.size,
          .channels = header.channels(),
          .bits = header.is_deep() ? 16 : 8};
}

StoredImage decode_bmp(Bytes file, Scratch& scratch) {
  const BmpHeader header = parse_bmp(file);
  const DType dtype = header.is_deep() ? DType::uint16 : DType::uint8;
  const StoredImage image =
      header.bits <= 8 ? StoredImage::allocate_indices(header.size, header.palette, scratch)
                       : StoredImage::allocate(header.size, header.channels(), dtype, scratch);
  if (header.has_runs()) {
    read_bmp_runs(header, image);
  } else {
    read_bmp_rows(header, image);
  }
  return image;
}

}  // namespace headrace::detail
