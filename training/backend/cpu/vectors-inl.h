// What all kernels need of vectors. Highway includes this once for each instruction set.

#if defined(HEADRACE_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_VECTORS_INL_H
#undef HEADRACE_VECTORS_INL_H
#else
#define HEADRACE_VECTORS_INL_H
#endif

#include <algorithm>
#include <cstddef>

#include <hwy/highway.h>

#include "training/math/matrix.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;

inline constexpr Tag tag;
inline constexpr std::size_t lanes = hn::MaxLanes(tag);

/// A tile's sums take 24 of AVX-512's 32 registers, and 12 of the 16 that older sets have.
inline constexpr std::size_t tile_vectors = lanes == 16 ? 4 : 2;
inline constexpr std::size_t panel_width = tile_vectors * lanes;

/// Each round moves one bit of an element's column number to its row number.
template <typename Row>
HWY_INLINE void transpose(Row (&square)[lanes]) {
  if constexpr (lanes > 1) {
#pragma GCC unroll 4
    for (std::size_t round = 1; round < lanes; round *= 2) {
      Row next[lanes];
#pragma GCC unroll 8
      for (std::size_t pair = 0; pair < lanes / 2; ++pair) {
        next[pair] = ConcatEven(tag, square[2 * pair + 1], square[2 * pair]);
        next[pair + lanes / 2] = ConcatOdd(tag, square[2 * pair + 1], square[2 * pair]);
      }
#pragma GCC unroll 16
      for (std::size_t row = 0; row < lanes; ++row) square[row] = next[row];
    }
  }
}

HWY_NOINLINE inline Vector load_few(const float* from, std::size_t count) {
  HWY_ALIGN float padded[lanes] = {};
  std::copy_n(from, count, padded);
  return hn::Load(tag, padded);
}

HWY_NOINLINE inline void store_few(Vector values, std::size_t count, float* to) {
  HWY_ALIGN float all[lanes];
  hn::Store(values, tag, all);
  std::copy_n(all, count, to);
}

/// The first `count` lanes, and zeros in the others.
HWY_INLINE Vector load_some(const float* from, std::size_t count) {
  return HWY_LIKELY(count >= lanes) ? hn::LoadU(tag, from) : load_few(from, count);
}

HWY_INLINE void store_some(Vector values, std::size_t count, float* to) {
  if (HWY_LIKELY(count >= lanes)) return hn::StoreU(values, tag, to);
  store_few(values, count, to);
}

HWY_INLINE void put_some(Vector values, std::size_t count, GradientPlace to, std::size_t index) {
  if (to.write == Write::add) values = hn::Add(values, load_some(to.values + index, count));
  store_some(values, count, to.values + index);
}

HWY_INLINE float sum_of_lanes(Vector values) {
  return hn::GetLane(hn::SumOfLanes(tag, values));
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
