#pragma once

// What the decoders have in common.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "src/base/core/bytes.h"
#include "src/base/core/little_endian.h"
#include "src/image/view.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

using Rgb = std::array<std::uint8_t, 3>;

/// An entry for every byte, so that no index needs a check. Those that a file lacks are black.
using Palette = std::array<Rgb, 256>;

/// From black at 0 to white at `levels - 1`.
Palette grey_palette(int levels);

/// The size that a header states, if it is within the limits. Otherwise it throws `BadImage`.
Size checked_size(std::string_view format, std::int64_t height, std::int64_t width);

[[noreturn]] void fail_as_cut_off(std::string_view format);

/// Whether `text` stands at `offset`.
inline bool has_at(Bytes file, std::size_t offset, std::string_view text) {
  const std::string_view all(reinterpret_cast<const char*>(file.data()), file.size());
  return offset <= all.size() && all.substr(offset).starts_with(text);
}

/// Value `index` of those that are packed `bits` each (1, 2, 4 or 8), high bits first.
inline std::uint8_t packed_value(const std::uint8_t* bytes, std::size_t index, int bits) {
  const std::size_t bit = index * bits;
  return bytes[bit / 8] >> (8 - bits - bit % 8) & ((1U << bits) - 1);
}

/// RGB pixels in scratch memory, at first uninitialised.
class Raster {
 public:
  Raster(Size size, Scratch& scratch)
      : size_(size), pixels_(scratch.allocate<std::uint8_t>(3 * size.area())) {}

  std::uint8_t* at(std::int64_t row, std::int64_t column = 0) const {
    return pixels_.data() + 3 * (row * size_.width + column);
  }

  void set(std::int64_t row, std::int64_t column, const Rgb& colour) const {
    std::ranges::copy(colour, at(row, column));
  }

  void fill(const Rgb& colour) const;

  ImageView view() const { return ImageView::interleaved(pixels_.data(), 3, size_); }

 private:
  Size size_;
  std::span<std::uint8_t> pixels_;
};

/// Reads a file from front to back. Passing its end is a `BadImage`.
class FileCursor {
 public:
  FileCursor(std::string_view format, Bytes bytes) : format_(format), rest_(bytes) {}

  Bytes rest() const { return rest_; }

  Bytes take(std::uint64_t count) {
    if (count > rest_.size()) fail_as_cut_off(format_);
    const Bytes taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  std::uint8_t byte() { return take(1)[0]; }

  template <typename T>
  T little_endian() {
    return load_little_endian<T>(take(sizeof(T)).data());
  }

 private:
  std::string_view format_;
  Bytes rest_;
};

}  // namespace headrace::detail
