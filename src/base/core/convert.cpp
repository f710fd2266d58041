#include "src/base/core/convert.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "src/base/core/elements.h"

namespace headrace::detail {
namespace {

/// The integer as a double that rounds to 16 bits as the integer itself would. Where a double has
/// no room for the lowest bits, one bit stands for them all, so that no false tie arises.
template <typename Integer>
double without_false_tie(Integer value) {
  const bool is_negative = std::cmp_less(value, 0);
  const auto bits = static_cast<std::uint64_t>(+value);
  std::uint64_t magnitude = is_negative ? 0 - bits : bits;
  constexpr std::uint64_t lowest_bits = 0x7FF;
  if (std::bit_width(magnitude) > 53 && (magnitude & lowest_bits) != 0) {
    magnitude = (magnitude & ~lowest_bits) | (lowest_bits + 1);
  }
  return is_negative ? -static_cast<double>(magnitude) : static_cast<double>(magnitude);
}

template <typename To, typename From>
To converted_value(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (is_short_float<To> && std::is_integral_v<From>) {
    return To(without_false_tie(value));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
  } else if constexpr (std::is_integral_v<To>) {
    if (std::cmp_less(value, Limits::min())) return Limits::min();
    if (std::cmp_greater(value, Limits::max())) return Limits::max();
  }
  return static_cast<To>(value);
}

template <typename From, typename To>
void convert_values(std::span<const From> input, std::span<To> output) {
  if constexpr (std::is_same_v<From, float> && is_short_float<To>) {
    narrow(input, output);
  } else {
    To* next = output.data();
    for (const From value : input) *next++ = converted_value<To>(value);
  }
}

}  // namespace

Tensor converted(const Tensor& input, DType dtype) {
  if (input.dtype() == dtype) return input;
  return visit_dtype(input.dtype(), [&]<typename From>(From) {
    const std::span<const From> values = input.values<From>();
    if constexpr (std::is_arithmetic_v<From>) {
      Tensor result = uninitialised_tensor(dtype, input.shape());
      visit_dtype(dtype, [&]<typename To>(To) { convert_values(values, result.values<To>()); });
      return result;
    } else {
      // A float holds each such value, and going through it saves compiling a loop for each pair.
      Tensor floats = uninitialised_tensor(DType::float32, input.shape());
      std::ranges::copy(values, floats.values<float>().begin());
      return converted(floats, dtype);
    }
  });
}

}  // namespace headrace::detail
