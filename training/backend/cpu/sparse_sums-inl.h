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

#include "training/backend/cpu/kernels.h"
#include "training/backend/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {

/// One block of such a product. A row's terms are its own, so it is summed alone, across a few
/// vectors, while their part of the panels stays in the nearest cache.
class SparseSums {
 public:
  /// `sums` gets a row for each of `rows`.
  SparseSums(const Product& product, const NonzeroTerms& nonzeros,
             std::span<const std::size_t> rows, Stripe columns, const Matrix& sums)
      : product_(product), nonzeros_(nonzeros), rows_(rows), columns_(columns), sums_(sums) {}

  /// Sums the columns from `column` on, `vectors` at a time and then fewer.
  template <std::size_t vectors = std::min<std::size_t>(8, NonzeroTerms::run_columns / lanes)>
  void sum_from(std::size_t column) const {
    for (; column + (vectors - 1) * lanes < columns_.end; column += vectors * lanes) {
      for (std::size_t run = 0; run < nonzeros_.runs; ++run) sum_run<vectors>(column, run);
    }
    if constexpr (vectors > 1) sum_from<vectors / 2>(column);
  }

 private:
  template <std::size_t vectors>
  HWY_NOINLINE void sum_run(std::size_t column, std::size_t run) const {
    const std::size_t depth = product_.left.columns;
    const float* parts[vectors];
#pragma GCC unroll 8
    for (std::size_t part = 0; part < vectors; ++part) {
      const std::size_t within = (column + part * lanes) % panel_width;
      parts[part] = product_.panels + (column + part * lanes - within) * depth + within;
    }
    const NonzeroTerms nonzeros = nonzeros_;
    const std::size_t stride = sums_.row_stride;
    float* sums = sums_.at(0, column - columns_.begin);
    for (const std::size_t row : rows_) {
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
      sums += stride;
    }
  }

  const Product& product_;
  const NonzeroTerms& nonzeros_;
  std::span<const std::size_t> rows_;
  Stripe columns_;
  Matrix sums_;
};

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
