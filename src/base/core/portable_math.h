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

struct Direction {
  double cosine = 1;
  double sine = 0;
};

/// For an angle of a few radians at most. Quarter turns are exact.
Direction direction(double angle);

}  // namespace headrace::detail::portable
