#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "src/image/view.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

using Rgb = std::array<std::uint8_t, 3>;

/// RGB pixels in scratch memory, at first uninitialised.
class Raster {
 public:
  Raster(Size size, Scratch& scratch)
      : size_(size), pixels_(scratch.allocate<std::uint8_t>(3 * size.area())) {}

  Size size() const { return size_; }

  std::uint8_t* at(std::int64_t row, std::int64_t column = 0) const {
    return pixels_.data() + 3 * (row * size_.width + column);
  }

  void set(std::int64_t row, std::int64_t column, const Rgb& color) const {
    std::ranges::copy(color, at(row, column));
  }

  void fill(const Rgb& color) const {
    for (int column = 0; column < size_.width; ++column) set(0, column, color);
    for (int row = 1; row < size_.height; ++row) std::copy(at(0), at(1), at(row));
  }

 private:
  Size size_;
  std::span<std::uint8_t> pixels_;
};

}  // namespace headrace::detail
