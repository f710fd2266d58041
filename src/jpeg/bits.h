#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace headrace::detail {

inline std::uint64_t swap_if_little_endian(std::uint64_t word) {
  return std::endian::native == std::endian::little ? __builtin_bswap64(word) : word;
}

/// The bits from `position` on, at the top of a word; at least 57 are real. It reads 8 bytes.
inline std::uint64_t peek_bits(const std::uint8_t* data, std::uint64_t position) {
  std::uint64_t word = 0;
  std::memcpy(&word, data + position / 8, sizeof word);
  return swap_if_little_endian(word) << position % 8;
}

/// Appends bits to a buffer, which needs 8 bytes of room past the last of them.
class BitWriter {
 public:
  explicit BitWriter(std::uint8_t* output) : next_(output) {}

  /// Writes a value that fits in `count` bits, from 1 to 56.
  void write(std::uint64_t value, int count) {
    count_ += count;
    pending_ |= value << (64 - count_);
    const std::uint64_t word = swap_if_little_endian(pending_);
    std::memcpy(next_, &word, sizeof word);
    next_ += count_ / 8;
    pending_ <<= count_ / 8 * 8;
    count_ %= 8;
  }

  void copy(const std::uint8_t* data, std::uint64_t begin, std::uint64_t end) {
    for (; begin < end; begin += 56) {
      const int count = end - begin < 56 ? static_cast<int>(end - begin) : 56;
      write(peek_bits(data, begin) >> (64 - count), count);
    }
  }

  /// Fills the last byte with ones, as JPEG does, and returns the end of the output.
  std::uint8_t* finish() {
    if (count_ > 0) write((1U << (8 - count_)) - 1, 8 - count_);
    return next_;
  }

 private:
  std::uint8_t* next_;
  std::uint64_t pending_ = 0;
  int count_ = 0;
};

}  // namespace headrace::detail
