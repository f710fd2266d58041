#pragma once

#include <cstddef>
#include <cstdint>

#include "src/image/view.h"

namespace headrace::detail {

/// Rows are read and written in whole steps of this many pixels.
inline constexpr int color_step = 64;

/// One component's samples, from the left edge of a window on.
struct SampleRows {
  const std::uint8_t* first = nullptr;
  /// The number of that first row, among the component's rows in the whole image.
  int top = 0;
  std::ptrdiff_t step = 0;

  const std::uint8_t* operator[](int row) const { return first + (row - top) * step; }
};

/// Subsampled chroma is interpolated as libjpeg does it: three parts of the nearest sample to one
/// of the next, on each axis.
struct YccSamples {
  SampleRows luma;
  SampleRows cb;
  SampleRows cr;
  /// The whole image's height, in pixels.
  int height = 0;
  bool is_half_height = false;
  /// If so, rows start at an even pixel, and chroma has a sample before and after them.
  bool is_half_width = false;
};

/// Three planes, one after the other, whose width is in whole steps.
struct RgbPlanes {
  std::uint8_t* red = nullptr;
  Size size;
};

/// Writes `count` pixels of each of some rows of the image, equal to libjpeg's.
void convert_to_rgb(const YccSamples& samples, Range rows, int count, const RgbPlanes& output);

}  // namespace headrace::detail
