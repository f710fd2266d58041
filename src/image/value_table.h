#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "headrace/tensor.h"
#include "src/base/core/function_ref.h"
#include "src/image/linear_table.h"
#include "src/image/view.h"

namespace headrace::detail {

/// What some per-value steps make of each byte of each channel, and the fastest way to write an
/// image through that. It is immutable, and any threads may use it.
class ValueTable {
 public:
  /// The table that leaves each byte as it is.
  explicit ValueTable(std::int64_t channels);

  /// The table after one more step. `map` gets `values()`, and gives a tensor of the same shape.
  ValueTable then(FunctionRef<Tensor(const Tensor&)> map) const;

  /// An image of (channels, 1, 256), with each byte's result in that byte's column.
  const Tensor& values() const { return values_; }

  /// Whether `write` can compute the entries with vectors, in place of looking them up.
  bool is_linear() const { return !lines_.empty(); }

  /// Writes each byte's entry, in channel, height, width order, or with the channels last.
  void write(const ImageView& image, bool interleaves, NextRead next_read, std::byte* output) const;

 private:
  Tensor values_;
  bool is_identity_ = true;
  /// A line for each channel, whose float32 results round to `values_`; or none at all.
  std::vector<LinearTable> lines_;
};

}  // namespace headrace::detail
