// libjpeg's accurate method rounds only at the end of each pass, so each pass is exactly a product
// with a matrix of integers. The pass down the columns adds whole vectors. The pass along the rows
// spreads each pair of coefficients over its block's lanes.

#include "src/jpeg/idct.h"

#include <algorithm>
#include <utility>

#include "src/jpeg/coefficients.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/jpeg/idct.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "src/jpeg/pairs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {
namespace {

/// For each pair of `paired_frequencies`, its weights in samples 0 to 3, in 13-bit fixed point.
/// Samples 7 to 4 have the same, with the last two pairs negated.
alignas(16) constexpr std::array<std::array<std::int16_t, 8>, 4> weights = {{
    {8192, 8192, 8192, -8192, 8192, -8192, 8192, 8192},
    {10703, 4433, 4433, -10704, -4433, 10704, -10703, -4433},
    {11363, 9633, 9633, -2259, 6437, -11362, 2260, -6436},
    {6437, 2260, -11362, -6436, 2261, 9633, 9633, -11363},
}};

constexpr int column_shift = 11;
constexpr int row_shift = 18;
constexpr int column_rounding = 1 << (column_shift - 1);
/// It also moves the samples from around 0 to around 128.
constexpr int row_rounding = (1 << (row_shift - 1)) + (128 << row_shift);

#if HEADRACE_HAS_PAIRS

/// Four columns of each block, from the lines that hold them: gives the rows `sample` and 7 less
/// it.
template <int sample>
HWY_INLINE void transform_columns(const std::array<Shorts, 4>& pairs, Ints& upper, Ints& lower) {
  const auto term = [&](int pair) HWY_ATTR {
    return multiply_pairs(pairs[pair], weights[pair][2 * sample], weights[pair][2 * sample + 1]);
  };
  const Ints even = hn::Add(hn::Add(term(0), hn::Set(ints, column_rounding)), term(1));
  const Ints odd = hn::Add(term(2), term(3));
  upper = hn::ShiftRight<column_shift>(hn::Add(even, odd));
  lower = hn::ShiftRight<column_shift>(hn::Sub(even, odd));
}

template <int pair>
HWY_INLINE Ints row_term(Shorts row) {
  const Shorts spread = hn::BitCast(shorts, hn::Broadcast<pair>(hn::BitCast(ints, row)));
  return multiply_pairs(spread, hn::LoadDup128(shorts, weights[pair].data()));
}

HWY_INLINE void transform_row(Shorts row, std::uint8_t* samples) {
  const Ints even =
      hn::Add(hn::Add(row_term<0>(row), hn::Set(ints, row_rounding)), row_term<1>(row));
  const Ints odd = hn::Add(row_term<2>(row), row_term<3>(row));
  const Ints left = hn::ShiftRight<row_shift>(hn::Add(even, odd));
  const Ints right = hn::Shuffle0123(hn::ShiftRight<row_shift>(hn::Sub(even, odd)));
  hn::StoreU(hn::DemoteTo(half_bytes, narrow(left, right)), half_bytes, samples);
}

template <int sample>
HWY_INLINE void transform_two_rows(const std::array<std::array<Shorts, 4>, 2>& halves,
                                   std::uint8_t* samples, std::ptrdiff_t row_step) {
  std::array<Ints, 2> upper;
  std::array<Ints, 2> lower;
  transform_columns<sample>(halves[0], upper[0], lower[0]);
  transform_columns<sample>(halves[1], upper[1], lower[1]);
  transform_row(narrow(upper[0], upper[1]), samples + sample * row_step);
  transform_row(narrow(lower[0], lower[1]), samples + (7 - sample) * row_step);
}

/// As many blocks as a vector has room for.
constexpr int samples_at_once = static_cast<int>(hn::MaxLanes(shorts));

HWY_INLINE void transform(std::int16_t* blocks, const QuantisationLines& quantisation,
                          std::uint8_t* samples, std::ptrdiff_t row_step) {
  std::array<std::array<Shorts, 4>, 2> halves;
  for (int line = 0; line < 8; ++line, blocks += line_length) {
    const Shorts steps = hn::LoadDup128(shorts, &quantisation.values[8 * line]);
    halves[line % 2][line / 2] = hn::Mul(hn::Load(shorts, blocks), steps);
    hn::Store(hn::Zero(shorts), shorts, blocks);
  }
  transform_two_rows<0>(halves, samples, row_step);
  transform_two_rows<1>(halves, samples, row_step);
  transform_two_rows<2>(halves, samples, row_step);
  transform_two_rows<3>(halves, samples, row_step);
}

#else

constexpr int samples_at_once = 8;

/// `values` are in the order of `paired_frequencies`.
int sample_of(const std::array<std::int16_t, 8>& values, int sample) {
  int sum = 0;
  for (int slot = 0; slot < 8; ++slot) {
    const int weight = weights[slot / 2][2 * std::min(sample, 7 - sample) + slot % 2];
    sum += values[slot] * (sample > 3 && slot > 3 ? -weight : weight);
  }
  return sum;
}

void transform(std::int16_t* block, const QuantisationLines& quantisation, std::uint8_t* samples,
               std::ptrdiff_t row_step) {
  std::array<std::array<std::int16_t, 8>, 8> rows{};
  for (int column = 0; column < 8; ++column) {
    std::array<std::int16_t, 8> values{};
    for (int slot = 0; slot < 8; ++slot) {
      const int line = slot / 2 * 2 + column / 4;
      const int place = column % 4 * 2 + slot % 2;
      const int coefficient = std::exchange(block[line * line_length + place], 0);
      values[slot] = static_cast<std::int16_t>(coefficient * quantisation.values[8 * line + place]);
    }
    for (int row = 0; row < 8; ++row) {
      const int value = (sample_of(values, row) + column_rounding) >> column_shift;
      rows[row][column] = static_cast<std::int16_t>(std::clamp(value, -32768, 32767));
    }
  }
  for (int row = 0; row < 8; ++row) {
    for (int column = 0; column < 8; ++column) {
      const int value = (sample_of(rows[row], column) + row_rounding) >> row_shift;
      samples[row * row_step + column] = static_cast<std::uint8_t>(std::clamp(value, 0, 255));
    }
  }
}

#endif

}  // namespace

void inverse_dct(std::int16_t* coefficients, int groups, const QuantisationLines& quantisation,
                 std::uint8_t* samples, std::ptrdiff_t row_step) {
  for (int column = 0; column < groups * line_length; column += samples_at_once) {
    transform(coefficients + block_start(column / 8), quantisation, samples + column, row_step);
  }
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::detail {

HWY_EXPORT(inverse_dct);

QuantisationLines::QuantisationLines(const std::array<std::uint16_t, 64>& zigzag) {
#pragma GCC unroll 64
  for (std::size_t i = 0; i < zigzag.size(); ++i) {
    const int place = coefficient_places[i];
    values[place / line_length * 8 + place % line_length] = static_cast<std::int16_t>(zigzag[i]);
  }
}

void inverse_dct(std::int16_t* coefficients, int groups, const QuantisationLines& quantisation,
                 std::uint8_t* samples, std::ptrdiff_t row_step) {
  HWY_DYNAMIC_DISPATCH(inverse_dct)(coefficients, groups, quantisation, samples, row_step);
}

}  // namespace headrace::detail
#endif
