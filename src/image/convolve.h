#pragma once

#include <cstdint>
#include <span>

#include "src/image/view.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// The kernels make this many outputs along a row at a time.
inline constexpr int convolve_group = 16;

/// One axis's fixed-point weights. Every output has `count` of them, padded with zeros, so the
/// inner loop's length is always predicted; and outputs are padded to whole groups.
struct Taps {
  int outputs = 0;
  int count = 0;
  /// Each output's first input.
  std::span<int> first;
  std::span<std::int32_t> weights;
};

/// Filters an image along its rows and then down its columns, into planar scratch memory.
ImageView convolve(const ImageView& image, const Taps& across, const Taps& down, Scratch& scratch);

}  // namespace headrace::detail
