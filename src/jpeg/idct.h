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

/// Turns a row of groups into eight rows of samples, and leaves the groups zero. The samples equal
/// those of libjpeg's accurate integer method.
void inverse_dct(std::int16_t* coefficients, int groups, const QuantisationLines& quantisation,
                 std::uint8_t* samples, std::ptrdiff_t row_step);

}  // namespace headrace::detail
