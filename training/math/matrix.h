#pragma once

#include <cstddef>
#include <type_traits>

#include "training/math/any_device.h"

namespace headrace::detail {

/// A view of floats in a back end's memory, which only that back end may read or write.
template <typename Float>
struct MatrixView {
  Float* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t row_stride = 0;
  std::size_t column_stride = 1;

  static MatrixView row_major(Float* data, std::size_t rows, std::size_t columns) {
    return {data, rows, columns, columns, 1};
  }

  HEADRACE_ANY_DEVICE Float* at(std::size_t row, std::size_t column) const {
    return data + row * row_stride + column * column_stride;
  }

  MatrixView some_rows(std::size_t first, std::size_t count) const {
    return {at(first, 0), count, columns, row_stride, column_stride};
  }

  MatrixView some_columns(std::size_t first, std::size_t count) const {
    return {at(0, first), rows, count, row_stride, column_stride};
  }

  MatrixView transposed() const { return {data, columns, rows, column_stride, row_stride}; }

  operator MatrixView<const float>() const
    requires(!std::is_const_v<Float>)
  {
    return {data, rows, columns, row_stride, column_stride};
  }
};

using Matrix = MatrixView<float>;
using ConstMatrix = MatrixView<const float>;

/// Whether a result replaces what its place holds, or is added to that.
enum class Write { replace, add };

/// Where a gradient goes. It is null if nothing learns from that gradient.
struct GradientPlace {
  float* values = nullptr;
  Write write = Write::replace;

  HEADRACE_ANY_DEVICE bool is_wanted() const { return values != nullptr; }

  HEADRACE_ANY_DEVICE void put(std::size_t index, float value) const {
    if (is_wanted()) values[index] = write == Write::add ? values[index] + value : value;
  }
};

}  // namespace headrace::detail
