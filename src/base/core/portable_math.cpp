#include "src/base/core/portable_math.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace headrace::detail::portable {

double exp(double x) {
  x = std::clamp(x, -800.0, 800.0);  // Beyond these, the result is 0 or infinite.
  const double doublings = std::round(x / std::numbers::ln2);
  const double rest = x - doublings * std::numbers::ln2;
  double sum = 1;
  for (int term = 13; term > 0; --term) sum = 1 + sum * (rest / term);
  return std::ldexp(sum, static_cast<int>(doublings));
}

double log(double x) {
  int doublings = 0;
  double rest = std::frexp(x, &doublings);
  if (rest < std::numbers::sqrt2 / 2) {
    rest *= 2;
    --doublings;
  }
  // The logarithm of `rest` is twice the inverse hyperbolic tangent of this.
  const double tangent = (rest - 1) / (rest + 1);
  double sum = 0;
  for (int power = 21; power > 0; power -= 2) sum = 1.0 / power + sum * (tangent * tangent);
  return 2 * tangent * sum + doublings * std::numbers::ln2;
}

Direction direction(double angle) {
  const double quarters = std::round(angle / (std::numbers::pi / 2));
  const double rest = angle - quarters * (std::numbers::pi / 2);
  Direction result{1, 1};
  for (int power = 18; power > 0; power -= 2) {
    result.cosine = 1 - result.cosine * (rest * rest / (power * (power - 1)));
    result.sine = 1 - result.sine * (rest * rest / (power * (power + 1)));
  }
  result.sine *= rest;
  for (int turn = 0; turn < (static_cast<int>(quarters) & 3); ++turn) {
    result = {-result.sine, result.cosine};
  }
  return result;
}

}  // namespace headrace::detail::portable
