#pragma once

#include <string>

namespace headrace::detail {

/// To two significant digits, as in "2.5" and "26,000".
std::string rounded_text(double value);

/// As in "12 µs", "3.4 ms" and "1.2 s".
std::string seconds_text(double seconds);

/// A share from 0 to 1, as in "85%".
std::string percent_text(double share);

}  // namespace headrace::detail
