#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace headrace::detail {

/// Rows are read and written in whole steps of this many pixels.
inline constexpr int colour_step = 64;

/// One row of YCbCr samples. Subsampled chroma is interpolated as libjpeg does it: three parts of
/// the nearest sample to one of the next, on each axis.
struct YccRow {
  const std::uint8_t* luma = nullptr;
  /// Cb's and Cr's nearest rows and next rows, which are the same unless chroma is half as high.
  std::array<const std::uint8_t*, 2> nearest{};
  std::array<const std::uint8_t*, 2> next{};
  /// If so, the row starts at an even pixel, and chroma has a sample before and after it.
  bool is_half_width = false;
  /// What even and odd pixels add before their sixteenths are dropped.
  std::array<std::int16_t, 2> rounding{};
};

/// Writes `count` pixels to each of three planes, equal to libjpeg's.
void convert_to_rgb(const YccRow& row, int count, std::uint8_t* red, std::ptrdiff_t plane_step);

}  // namespace headrace::detail
