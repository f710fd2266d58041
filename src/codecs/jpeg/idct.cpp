// libjpeg's accurate method rounds only at the end of each pass, so each pass is exactly a product
// with a matrix of integers. The pass down the columns adds whole vectors. The pass along the rows
// spreads each pair of coefficients over its block's lanes.

#include "src/codecs/jpeg/idct.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "src/codecs/jpeg/coefficients.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/codecs/jpeg/idct.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "src/codecs/jpeg/pairs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::detail::HWY_NAMESPACE {
namespace {

using Weights = std::array<std::array<std::int16_t, 8>, 4>;

/// For each pair of `paired_frequencies`, its weights in samples 0 to 3, in 13-bit fixed point.
/// Samples 7 to 4 have the same, with the last two pairs negated.
alignas(16) constexpr Weights weights = {{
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

/// A transform to fewer samples, each the mean of those that it stands for.
struct alignas(16) Reduced {
  /// For all the samples, and negated, since 32768 does not fit.
  Weights negated;
  /// How many more fractional bits than 13 they have.
  int extra_bits;

  constexpr int column_bits() const { return column_shift + extra_bits; }
  constexpr int row_bits() const { return row_shift + extra_bits; }
};

/// For sides of 1, 2 and 4.
constexpr std::array<Reduced, 3> reduced_transforms = {{
    {{{{-8192}}}, 0},
    {{{{-32768, 0, -32768, 0}, {}, {-29692, 10426, 29692, -10426}, {-6967, 5906, 6967, -5906}}}, 2},
    {{{{-16384, 0, -16384, 0, -16384, 0, -16384, 0},
       {-15137, 6270, 15137, -6270, 15137, -6270, -15137, 6270},
       {-20995, -7373, -8697, 17799, 8697, -17799, 20995, 7373},
       {4926, 4176, -11893, 1730, 11893, -1730, -4926, -4176}}},
     1},
}};

#if HEADRACE_HAS_PAIRS

/// For four columns of each block and then the other four, the pairs of rows.
using Halves = std::array<std::array<Shorts, 4>, 2>;

/// Four columns of each block, from the lines that hold them: gives the rows `sample` and 7 less
/// it.
template <int sample>
HWY_INLINE void transform_columns(const std::array<Shorts, 4>& pairs, Ints& upper, Ints& lower) {
  const auto term = [&](int pair, std::size_t of) HWY_ATTR {
    return multiply_pairs(pairs[pair], weights[pair][2 * of], weights[pair][2 * of + 1]);
  };
  // Samples 3 and 2 share the even terms of 0 and 1, with the second negated.
  constexpr int alike = std::min(sample, 3 - sample);
  const Ints level = hn::Add(term(0, alike), hn::Set(ints, column_rounding));
  const Ints even =
      sample == alike ? hn::Add(level, term(1, alike)) : hn::Sub(level, term(1, alike));
  const Ints odd = hn::Add(term(2, sample), term(3, sample));
  upper = hn::ShiftRight<column_shift>(hn::Add(even, odd));
  lower = hn::ShiftRight<column_shift>(hn::Sub(even, odd));
}

template <int pair>
HWY_INLINE Ints row_term(Shorts row, const Weights& table = weights) {
  const Shorts spread = hn::BitCast(shorts, hn::Broadcast<pair>(hn::BitCast(ints, row)));
  return multiply_pairs(spread, hn::LoadDup128(shorts, table[pair].data()));
}

/// Each block's samples 0 to 3, and then 7 to 4.
HWY_INLINE Shorts transform_row(Shorts row) {
  const Ints even =
      hn::Add(hn::Add(row_term<0>(row), hn::Set(ints, row_rounding)), row_term<1>(row));
  const Ints odd = hn::Add(row_term<2>(row), row_term<3>(row));
  return narrow(hn::ShiftRight<row_shift>(hn::Add(even, odd)),
                hn::ShiftRight<row_shift>(hn::Sub(even, odd)));
}

HWY_INLINE void store_two_rows(Shorts upper, Shorts lower, std::uint8_t* upper_row,
                               std::uint8_t* lower_row) {
  const hn::ScalableTag<std::uint8_t> bytes;
  const hn::ScalableTag<std::uint64_t> eights;
  alignas(16) static constexpr std::array<std::uint8_t, 16> in_order = {
      0, 1, 2, 3, 7, 6, 5, 4, 8, 9, 10, 11, 15, 14, 13, 12};
  const auto by_block = hn::BitCast(
      eights,
      hn::TableLookupBytes(narrow_to_bytes(upper, lower), hn::LoadDup128(bytes, in_order.data())));
  constexpr std::int64_t blocks = hn::MaxLanes(eights) / 2;
  static constexpr auto upper_first = [] {
    std::array<std::int64_t, 2 * blocks> order{};
    for (std::int64_t i = 0; i < 2 * blocks; ++i) order[i] = i % blocks * 2 + i / blocks;
    return order;
  }();
  const auto by_row = hn::BitCast(
      bytes, hn::TableLookupLanes(by_block, hn::SetTableIndices(eights, upper_first.data())));
  hn::StoreU(hn::LowerHalf(half_bytes, by_row), half_bytes, upper_row);
  hn::StoreU(hn::UpperHalf(half_bytes, by_row), half_bytes, lower_row);
}

template <int sample>
HWY_INLINE void transform_two_rows(const Halves& halves, std::uint8_t* samples,
                                   std::ptrdiff_t row_step) {
  std::array<Ints, 2> upper;
  std::array<Ints, 2> lower;
  transform_columns<sample>(halves[0], upper[0], lower[0]);
  transform_columns<sample>(halves[1], upper[1], lower[1]);
  store_two_rows(transform_row(narrow(upper[0], upper[1])),
                 transform_row(narrow(lower[0], lower[1])), samples + sample * row_step,
                 samples + (7 - sample) * row_step);
}

/// As many blocks as a vector has room for.
constexpr int samples_at_once = static_cast<int>(hn::MaxLanes(shorts));

/// Dequantises blocks, and leaves them zero.
HWY_INLINE Halves take_blocks(std::int16_t* blocks, const QuantisationLines& quantisation) {
  Halves halves;
  for (int line = 0; line < 8; ++line, blocks += line_length) {
    const Shorts steps = hn::LoadDup128(shorts, &quantisation.values[8 * line]);
    halves[line % 2][line / 2] = hn::Mul(hn::Load(shorts, blocks), steps);
    hn::Store(hn::Zero(shorts), shorts, blocks);
  }
  return halves;
}

HWY_INLINE void transform(std::int16_t* blocks, const QuantisationLines& quantisation,
                          std::uint8_t* samples, std::ptrdiff_t row_step) {
  const Halves halves = take_blocks(blocks, quantisation);
  transform_two_rows<0>(halves, samples, row_step);
  transform_two_rows<3>(halves, samples, row_step);
  transform_two_rows<1>(halves, samples, row_step);
  transform_two_rows<2>(halves, samples, row_step);
}

template <int side>
HWY_INLINE void transform_reduced(std::int16_t* blocks, const QuantisationLines& quantisation,
                                  std::uint8_t* samples, std::ptrdiff_t row_step) {
  static constexpr const Reduced& reduced = reduced_transforms[side / 2];
  const Weights& table = reduced.negated;
  const Halves halves = take_blocks(blocks, quantisation);
  for (int row = 0; row < side; ++row, samples += row_step) {
    const auto columns = [&](const std::array<Shorts, 4>& pairs) HWY_ATTR {
      Ints sum = hn::Set(ints, column_rounding << reduced.extra_bits);
      for (int i = 0; i < 4; ++i) {
        sum = hn::Sub(sum, multiply_pairs(pairs[i], table[i][2 * row], table[i][2 * row + 1]));
      }
      return hn::ShiftRight<reduced.column_bits()>(sum);
    };
    const Shorts line = narrow(columns(halves[0]), columns(halves[1]));
    const Ints negated = hn::Add(hn::Add(row_term<0>(line, table), row_term<1>(line, table)),
                                 hn::Add(row_term<2>(line, table), row_term<3>(line, table)));
    const Ints sum = hn::Sub(hn::Set(ints, row_rounding << reduced.extra_bits), negated);
    // Each block has four lanes, whatever its side.
    const hn::Rebind<std::uint8_t, decltype(ints)> bytes;
    std::array<std::uint8_t, samples_at_once / 2> fours;
    hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRight<reduced.row_bits()>(sum)), bytes, fours.data());
    for (int block = 0; block < samples_at_once / 8; ++block) {
      std::memcpy(samples + block * side, &fours[4 * block], side);
    }
  }
}

#else

constexpr int samples_at_once = 8;

/// In the order of `paired_frequencies`.
using Line = std::array<std::int16_t, 8>;

int sample_of(const Line& values, int sample) {
  int sum = 0;
  for (int slot = 0; slot < 8; ++slot) {
    const int weight = weights[slot / 2][2 * std::min(sample, 7 - sample) + slot % 2];
    sum += values[slot] * (sample > 3 && slot > 3 ? -weight : weight);
  }
  return sum;
}

/// A sum of damaged coefficients wraps, as it does in vectors.
std::uint32_t sample_of(const Line& values, int sample, const Reduced& reduced) {
  std::uint32_t sum = 0;
  for (int slot = 0; slot < 8; ++slot) {
    sum -= values[slot] * reduced.negated[slot / 2][2 * sample + slot % 2];
  }
  return sum;
}

template <int side>
void transform_reduced(std::int16_t* block, const QuantisationLines& quantisation,
                       std::uint8_t* samples, std::ptrdiff_t row_step) {
  const auto rounded = [](const Line& values, int sample, int rounding, int shift) {
    if constexpr (side == 8) {
      return (sample_of(values, sample) + rounding) >> shift;
    } else {
      const Reduced& reduced = reduced_transforms[side / 2];
      const std::uint32_t sum =
          sample_of(values, sample, reduced) + (rounding << reduced.extra_bits);
      return static_cast<std::int32_t>(sum) >> (shift + reduced.extra_bits);
    }
  };
  std::array<Line, side> rows{};
  for (int column = 0; column < 8; ++column) {
    Line values{};
    for (int slot = 0; slot < 8; ++slot) {
      const int line = slot / 2 * 2 + column / 4;
      const int place = column % 4 * 2 + slot % 2;
      const int coefficient = std::exchange(block[line * line_length + place], 0);
      values[slot] = static_cast<std::int16_t>(coefficient * quantisation.values[8 * line + place]);
    }
    for (int row = 0; row < side; ++row) {
      const int value = rounded(values, row, column_rounding, column_shift);
      rows[row][column] = static_cast<std::int16_t>(std::clamp(value, -32768, 32767));
    }
  }
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      const int value = rounded(rows[row], column, row_rounding, row_shift);
      samples[row * row_step + column] = static_cast<std::uint8_t>(std::clamp(value, 0, 255));
    }
  }
}

constexpr auto transform = transform_reduced<8>;

#endif

}  // namespace

void inverse_dct(std::int16_t* coefficients, int groups, const QuantisationLines& quantisation,
                 std::uint8_t* samples, std::ptrdiff_t row_step) {
  for (int column = 0; column < groups * line_length; column += samples_at_once) {
    transform(coefficients + block_start(column / 8), quantisation, samples + column, row_step);
  }
}

void reduced_inverse_dct(std::int16_t* coefficients, int groups,
                         const QuantisationLines& quantisation, int side, std::uint8_t* samples,
                         std::ptrdiff_t row_step) {
  for (int block = 0; block < groups * blocks_per_group; block += samples_at_once / 8) {
    std::int16_t* first = coefficients + block_start(block);
    if (side == 4) transform_reduced<4>(first, quantisation, samples + 4 * block, row_step);
    if (side == 2) transform_reduced<2>(first, quantisation, samples + 2 * block, row_step);
    if (side == 1) transform_reduced<1>(first, quantisation, samples + block, row_step);
  }
}

}  // namespace headrace::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::detail {

HWY_EXPORT(inverse_dct);
HWY_EXPORT(reduced_inverse_dct);

QuantisationLines::QuantisationLines(const std::array<std::uint16_t, 64>& zigzag) {
#pragma GCC unroll 64
  for (std::size_t i = 0; i < zigzag.size(); ++i) {
    const int place = coefficient_places[i];
    values[place / line_length * 8 + place % line_length] = static_cast<std::int16_t>(zigzag[i]);
  }
}

void inverse_dct(std::int16_t* coefficients, int groups, const QuantisationLines& quantisation,
                 int side, std::uint8_t* samples, std::ptrdiff_t row_step) {
  if (side < 8) {
    return HWY_DYNAMIC_DISPATCH(reduced_inverse_dct)(coefficients, groups, quantisation, side,
                                                     samples, row_step);
  }
  HWY_DYNAMIC_DISPATCH(inverse_dct)(coefficients, groups, quantisation, samples, row_step);
}

}  // namespace headrace::detail
#endif
