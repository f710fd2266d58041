#pragma once

// How coefficients lie in memory between the entropy decoder, which can put one anywhere for free,
// and the inverse DCT, which then needs no transpose. Four neighbouring blocks make a group of
// eight lines, and each line has eight coefficients of each block.

#include <array>
#include <cstddef>
#include <cstdint>

namespace headrace::detail {

inline constexpr int blocks_per_group = 4;
inline constexpr int line_length = 8 * blocks_per_group;
inline constexpr int group_length = 8 * line_length;

/// The frequencies in the pairs that the inverse DCT multiplies and adds in one instruction.
inline constexpr std::array<int, 8> paired_frequencies = {0, 4, 2, 6, 1, 3, 5, 7};

/// Where a block starts in a row of groups.
constexpr std::size_t block_start(std::size_t block) {
  return block / blocks_per_group * group_length + block % blocks_per_group * 8;
}

/// Where a coefficient is from its block's start.
constexpr int coefficient_place(int row, int column) {
  std::array<int, 8> slot{};
  for (int i = 0; i < 8; ++i) slot[paired_frequencies[i]] = i;
  // A pair of rows is interleaved over two lines, with four columns in each.
  const int line = slot[row] / 2 * 2 + slot[column] / 4;
  return line * line_length + slot[column] % 4 * 2 + slot[row] % 2;
}

/// Where each coefficient is from its block's start, by its place in the zigzag. A damaged run can
/// pass the 64th; as in libjpeg, its coefficient is then the last. The very last entry
/// is the DC term again, for `HuffmanTable::Symbol::to_dc`.
inline constexpr std::array<std::uint8_t, 256> coefficient_places = [] {
  std::array<std::uint8_t, 256> places{};
  std::size_t next = 0;
  for (int diagonal = 0; diagonal < 15; ++diagonal) {
    for (int step = 0; step <= diagonal; ++step) {
      const int row = diagonal % 2 == 1 ? step : diagonal - step;
      const int column = diagonal - row;
      if (row > 7 || column > 7) continue;
      places[next++] = coefficient_place(row, column);
    }
  }
  for (; next < places.size(); ++next) places[next] = places[63];
  places.back() = places[0];
  return places;
}();

/// One row of MCUs, as rows of groups that are zero but for what was decoded into them.
struct CoefficientRows {
  /// The second is used where an MCU is two blocks high.
  std::array<std::int16_t*, 2> luma{};
  std::array<std::int16_t*, 2> chroma{};
};

}  // namespace headrace::detail
