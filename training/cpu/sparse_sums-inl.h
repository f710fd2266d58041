// Sums a product over only the nonzero terms of its left factor. Highway includes this once for
// each instruction set.

#if defined(HEADRACE_SPARSE_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_SPARSE_SUMS_INL_H
#undef HEADRACE_SPARSE_SUMS_INL_H
#else
#define HEADRACE_SPARSE_SUMS_INL_H
#endif

#include <algorithm>

#include <hwy/highway.h>

#include "training/cpu/epilogues-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {

/// One block of such a product. A row's terms are its own, so it is summed alone, across enough
/// vectors to keep the arithmetic busy, while their part of the panels stays in the nearest cache.
template <std::size_t panel_width>
class SparseSums {
 public:
  /// The tile is the whole block, and `sums` are its own.
  SparseSums(const Product& product, const Tile& block, float* sums)
      : product_(product), block_(block), sums_(sums) {
    const Stripe first_row{block.rows.begin, block.rows.begin + 1};
    arrays_.list(product.epilogue, {sums, 0, first_row, block.columns, block.stride});
  }

  /// Sums the columns from `column` on, `vectors` at a time and then fewer.
  template <std::size_t vectors = 8>
  void sum_from(std::size_t column) const {
    for (; column + (vectors - 1) * lanes < block_.columns.end; column += vectors * lanes) {
      for (std::size_t run = 0; run < product_.nonzeros.runs; ++run) sum_run<vectors>(column, run);
    }
    if constexpr (vectors > 1) sum_from<vectors / 2>(column);
  }

 private:
  using Tag = hwy::HWY_NAMESPACE::ScalableTag<float>;
  static constexpr std::size_t lanes = hwy::HWY_NAMESPACE::MaxLanes(Tag());
  static constexpr std::size_t line = 16;

  template <std::size_t vectors>
  HWY_NOINLINE void sum_run(std::size_t column, std::size_t run) const {
    namespace hn = hwy::HWY_NAMESPACE;
    const Tag tag;
    const std::size_t depth = product_.left.columns;
    const std::size_t offset = column - block_.columns.begin;
    const float* parts[vectors];
#pragma GCC unroll 8
    for (std::size_t part = 0; part < vectors; ++part) {
      const std::size_t within = (column + part * lanes) % panel_width;
      parts[part] = product_.panels + (column + part * lanes - within) * depth + within;
    }
    const NonzeroTerms nonzeros = product_.nonzeros;
    const Stripe rows = block_.rows;
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      fetch((row - rows.begin) * block_.stride + offset, vectors * lanes, run);
      float* sums = sums_ + (row - rows.begin) * block_.sums_stride + offset;
      hn::Vec<Tag> totals[vectors];
#pragma GCC unroll 8
      for (std::size_t part = 0; part < vectors; ++part) {
        totals[part] = run == 0 ? hn::Zero(tag) : hn::Load(tag, sums + part * lanes);
      }
      for (const NonzeroTerms::Term& term : nonzeros.of(row, run)) {
        const auto factor = hn::Set(tag, term.value);
        const std::size_t place = term.place;
#pragma GCC unroll 8
        for (std::size_t part = 0; part < vectors; ++part) {
          totals[part] = hn::MulAdd(factor, hn::Load(tag, parts[part] + place), totals[part]);
        }
      }
#pragma GCC unroll 8
      for (std::size_t part = 0; part < vectors; ++part) {
        hn::Store(totals[part], tag, sums + part * lanes);
      }
    }
  }

  /// Asks for one run's share of what the epilogue will need for some sums.
  HWY_INLINE void fetch(std::size_t place, std::size_t count, std::size_t run) const {
    for (std::size_t at = run * line; at < count; at += product_.nonzeros.runs * line) {
      for (const float* array : arrays_.lines()) __builtin_prefetch(array + place + at, 0, 2);
    }
  }

  const Product& product_;
  const Tile& block_;
  float* sums_;
  /// Where the block starts in each of the epilogue's arrays.
  Upcoming<line> arrays_;
};

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
