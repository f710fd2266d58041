#pragma once

// A channel's table of 256 floats as arithmetic, which vectorises where looking up does not.

#include <optional>
#include <span>
#include <vector>

#include "headrace/tensor.h"
#include "src/image/view.h"

namespace headrace::detail {

/// A straight line, to about 40 bits: (byte * slope + start) + (byte * fine_slope + fine_start).
/// The first term's numbers are so short that it is exact.
struct SplitLine {
  float slope = 0;
  float start = 0;
  float fine_slope = 0;
  float fine_start = 0;
};

struct LinearTable {
  SplitLine line{};
  /// Where the table is a line of another line's rounded values, as after a scaling and then a
  /// normalisation: that other line, and the factor on its fine term once that is rounded.
  SplitLine earlier{};
  float gain = 0;
};

/// One for each channel of `table` if they give every bit of it, and otherwise none. `earlier` is
/// the table that it was made from, if any.
std::vector<LinearTable> as_linear(const Tensor& table, const std::optional<Tensor>& earlier);

/// Whether `write_linear` takes an image that lies in memory like this.
bool suits_linear(const ImageView& image);

/// What is not read soon is better written past the caches, which spares reading its old bytes.
enum class NextRead { soon, later };

/// Writes an image in channel, height, width order, as float32 or rounded to float16 or bfloat16.
void write_linear(const ImageView& image, std::span<const LinearTable> tables, NextRead next_read,
                  DType dtype, std::byte* output);

}  // namespace headrace::detail
