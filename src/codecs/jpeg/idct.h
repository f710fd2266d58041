#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace headrace::detail {

/// A quantisation table, arranged as one block of a group is: eight lines of eight.
struct alignas(16) QuantisationLines {
  QuantisationLines() = default;
  explicit QuantisationLines(const std::array<std::uint16_t, 64>& zigzag);

  std::array<std::int16_t, 64> values;
};

/// Turns a row of groups into samples, `side` by `side` for each block, and leaves the groups zero.
/// The samples equal those of libjpeg's accurate integer method, or for a side of 4, 2 or 1, those
/// of its reduced ones.
void inverse_dct(std::int16_t* coefficients, int groups, const QuantisationLines& quantisation,
                 int side, std::uint8_t* samples, std::ptrdiff_t row_step);

}  // namespace headrace::detail
