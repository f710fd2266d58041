#pragma once

#include <span>
#include <vector>

#include "headrace/tensor.h"
#include "src/image/view.h"

namespace headrace::detail {

/// One channel's table of 256 floats as arithmetic, which vectorises where looking up does not:
/// (byte * high + shift) + byte * low. `high` is so short that its product is exact.
struct LinearTable {
  float high = 0;
  float low = 0;
  float shift = 0;
};

/// One for each channel of `table` if they give every bit of it, and otherwise none.
std::vector<LinearTable> as_linear(const Tensor& table);

/// Whether `write_linear` takes an image that lies in memory like this.
bool suits_linear(const ImageView& image);

/// Writes an image in channel, height, width order.
void write_linear(const ImageView& image, std::span<const LinearTable> tables, float* output);

}  // namespace headrace::detail
