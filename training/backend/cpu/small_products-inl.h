// Products whose operands are in the nearest caches already. Highway includes this once for each
// instruction set.

#if defined(HEADRACE_SMALL_PRODUCTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_SMALL_PRODUCTS_INL_H
#undef HEADRACE_SMALL_PRODUCTS_INL_H
#else
#define HEADRACE_SMALL_PRODUCTS_INL_H
#endif

#include <algorithm>
#include <cstddef>

#include <hwy/highway.h>

#include "training/backend/cpu/kernels.h"
#include "training/backend/cpu/lines_to_fetch.h"
#include "training/backend/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {

/// `right` and `result` are aligned, and have rows of `columns`, a whole number of vectors. Up to
/// `tile_rows - 1` rows past the result's end get sums that mean nothing.
struct SmallProduct {
  ConstMatrix left{};
  const float* right = nullptr;
  std::size_t columns = 0;
  Write write = Write::replace;
  float* result = nullptr;
};

template <std::size_t rows, std::size_t vectors>
HWY_NOINLINE void multiply_tile(const SmallProduct& product, std::size_t first_row,
                                std::size_t first_column, std::span<const float* const> upcoming) {
  const std::size_t columns = product.columns;
  float* result = product.result + first_row * columns + first_column;
  const float* left[rows];
  Vector tile[rows][vectors];
#pragma GCC unroll 6
  for (std::size_t row = 0; row < rows; ++row) {
    left[row] = product.left.at(std::min(first_row + row, product.left.rows - 1), 0);
#pragma GCC unroll 4
    for (std::size_t part = 0; part < vectors; ++part) {
      const float* sum = result + row * columns + part * lanes;
      tile[row][part] = product.write == Write::add ? hn::Load(tag, sum) : hn::Zero(tag);
    }
  }
  const std::size_t stride = product.left.column_stride;
  const std::size_t terms = product.left.columns;
  const float* first_right = product.right + first_column;
  const auto add_term = [&](std::size_t term) HWY_ATTR __attribute__((always_inline)) {
    Vector right[vectors];
#pragma GCC unroll 4
    for (std::size_t part = 0; part < vectors; ++part) {
      right[part] = hn::Load(tag, first_right + term * columns + part * lanes);
    }
#pragma GCC unroll 6
    for (std::size_t row = 0; row < rows; ++row) {
      const Vector factor = hn::Set(tag, left[row][term * stride]);
#pragma GCC unroll 4
      for (std::size_t part = 0; part < vectors; ++part) {
        tile[row][part] = hn::MulAdd(factor, right[part], tile[row][part]);
      }
    }
  };
  std::size_t next = 0;
#pragma GCC unroll 2
  for (const float* line : upcoming) {
    __builtin_prefetch(line, 0, 2);
    add_term(next++);
  }
#pragma GCC unroll 2
  for (; next < terms; ++next) add_term(next);
#pragma GCC unroll 6
  for (std::size_t row = 0; row < rows; ++row) {
#pragma GCC unroll 4
    for (std::size_t part = 0; part < vectors; ++part) {
      hn::Store(tile[row][part], tag, result + row * columns + part * lanes);
    }
  }
}

/// The smallest tile that covers what is left of a product, or else the largest.
template <std::size_t vectors = tile_vectors>
auto tile_for(std::size_t rows, std::size_t columns) {
  if constexpr (vectors > 1) {
    if (columns < vectors * lanes) return tile_for<vectors - 1>(rows, columns);
  }
  return rows <= 4 ? &multiply_tile<4, vectors> : &multiply_tile<tile_rows, vectors>;
}

inline void multiply_small(const SmallProduct& product, LinesToFetch& upcoming) {
  for (std::size_t column = 0; column < product.columns; column += panel_width) {
    for (std::size_t row = 0; row < product.left.rows; row += tile_rows) {
      tile_for(product.left.rows - row, product.columns - column)(
          product, row, column, upcoming.take(product.left.columns));
    }
  }
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
