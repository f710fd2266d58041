// Netpbm's PBM, PGM and PPM, as text (P1 to P3) or binary (P4 to P6).

#include <algorithm>

#include "src/base/core/fail.h"
#include "src/codecs/codecs.h"
#include "src/codecs/common/parsing.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

bool is_pnm_space(std::uint8_t byte) {
  return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

class PnmReader {
 public:
  explicit PnmReader(Bytes file)
      : cursor_("PNM", file.subspan(2)),
        is_text_(file[1] <= '3'),
        is_bitmap_(file[1] == '1' || file[1] == '4'),
        channels_(file[1] == '3' || file[1] == '6' ? 3 : 1) {
    const std::int64_t width = number();
    size_ = checked_size("PNM", number(), width);
    if (!is_bitmap_) highest_ = number();
    if (highest_ < 1 || highest_ > 65535) {
      fail<BadImage>("the PNM's highest value must be from 1 to 65535, and is {}", highest_);
    }
    // A sample as text takes a byte at the least.
    row_bytes_ = std::int64_t{size_.width} * channels_;
    if (!is_text_) row_bytes_ = is_bitmap_ ? (row_bytes_ + 7) / 8 : row_bytes_ * sample_bytes();
    if (std::ssize(cursor_.rest()) < row_bytes_ * size_.height) fail_as_cut_off("PNM");
  }

  ImageHeader header() const {
    return {.format = "PNM", .size = size_, .channels = channels_, .bits = 8 * sample_bytes()};
  }

  StoredImage read(Scratch& scratch) {
    const DType dtype = sample_bytes() == 1 ? DType::uint8 : DType::uint16;
    StoredImage image = StoredImage::allocate(size_, channels_, dtype, scratch);
    image.highest = highest_;
    image.is_inverted = is_bitmap_;
    for (int row = 0; row < size_.height; ++row) {
      const Bytes line = is_text_ ? Bytes() : cursor_.take(row_bytes_);
      if (!is_text_ && highest_ == 255) {
        std::ranges::copy(line, image.row(row));
      } else if (dtype == DType::uint8) {
        read_row(line, image.row(row));
      } else {
        read_row(line, image.row<std::uint16_t>(row));
      }
    }
    return image;
  }

 private:
  int sample_bytes() const { return highest_ > 255 ? 2 : 1; }

  template <typename T>
  void read_row(Bytes line, T* output) {
    for (int index = 0; index < size_.width * channels_; ++index) {
      const std::int64_t value = sample(line, index);
      if (value > highest_) {
        fail<BadImage>("the PNM is damaged: it has a value of {}, above its highest of {}", value,
                       highest_);
      }
      output[index] = value;
    }
  }

  std::int64_t sample(Bytes line, int index) {
    // A bitmap's digits need no spaces between them.
    if (is_text_) return is_bitmap_ ? digit(next_mark()) : number();
    if (is_bitmap_) return packed_value(line.data(), index, 1);
    return sample_bytes() == 1 ? line[index] : line[2 * index] << 8 | line[2 * index + 1];
  }

  /// A comment counts as the end of its line.
  std::uint8_t next_character() {
    std::uint8_t byte = cursor_.byte();
    if (byte != '#') return byte;
    while (byte != '\n' && byte != '\r') byte = cursor_.byte();
    return byte;
  }

  std::uint8_t next_mark() {
    std::uint8_t byte = next_character();
    while (is_pnm_space(byte)) byte = next_character();
    return byte;
  }

  static int digit(std::uint8_t byte) {
    if (byte < '0' || byte > '9') throw BadImage("the PNM is damaged: expected a number");
    return byte - '0';
  }

  /// Also takes the one space after it, which is all that stands before binary pixels.
  std::int64_t number() {
    std::int64_t value = digit(next_mark());
    while (!cursor_.rest().empty()) {
      const std::uint8_t byte = next_character();
      if (is_pnm_space(byte)) break;
      value = 10 * value + digit(byte);
      if (value >> 40 != 0) throw BadImage("the PNM is damaged: a number is too long");
    }
    return value;
  }

  FileCursor cursor_;
  bool is_text_;
  bool is_bitmap_;
  int channels_;
  Size size_;
  std::int64_t highest_ = 1;
  std::int64_t row_bytes_ = 0;
};

}  // namespace

bool is_pnm(Bytes file) {
  if (file.size() < 4 || file[0] != 'P' || file[1] < '1' || file[1] > '6') return false;
  if (!is_pnm_space(file[2])) return false;
  // A note may begin with "P1 " too.
  const auto next = std::ranges::find_if_not(file.subspan(2), is_pnm_space);
  return next == file.end() || *next == '#' || (*next >= '0' && *next <= '9');
}

ImageHeader read_pnm_header(Bytes file) {
  return PnmReader(file).header();
}

StoredImage decode_pnm(Bytes file, Scratch& scratch) {
  return PnmReader(file).read(scratch);
}

}  // namespace headrace::detail
