#pragma once

// The C library picks its code by the processor, and the last bit of a result can differ. These use
// only arithmetic that IEEE 754 fixes, so a batch's bytes do not. They are good to about 15 digits.

#include <numbers>

namespace headrace::detail::portable {

double exp(double x);

/// For a positive, finite `x`.
double log(double x);

inline double radians(double degrees) {
  return degrees * (std::numbers::pi / 180);
}

/// The nearest integer to a value below 2^22 in size, and for a tie the even one. `std::lrint`
/// would be a call into the C library.
inline int nearest_integer(float value) {
  // A float of this size has no room for a fraction, so adding it does the rounding.
  constexpr float rounder = 0x1.8p23F;
  return static_cast<int>(value + rounder - rounder);
}

struct Direction {
  double cosine = 1;
  double sine = 0;
};

/// For an angle of a few radians at most. Quarter turns are exact.
Direction direction(double angle);

}  // namespace headrace::detail::portable
