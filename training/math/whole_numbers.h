#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "src/base/core/fail.h"
#include "src/base/text/arguments.h"

namespace headrace::detail {

/// Text holds numbers as doubles, which are exact up to this.
inline constexpr std::uint64_t largest_whole_number = std::uint64_t{1} << 53;

/// A count of steps or rows, which an `int` may be too small for.
inline std::uint64_t whole_number(Arguments& arguments, std::string_view name,
                                  std::optional<double> fallback = {}) {
  const double value = arguments.number(name, fallback);
  if (value >= 0 && value <= largest_whole_number && value == std::trunc(value)) return value;
  fail<UsageError>("'{}' must be a whole number from 0 to 2^53, not {}", name, value);
}

}  // namespace headrace::detail
