#include "src/base/text/figures.h"

#include <cmath>

#include <fmt/format.h>

namespace headrace::detail {

std::string rounded_text(double value) {
  if (!(value >= 9.95 && value < 1e18)) return fmt::format("{:.2g}", value);
  const double unit = std::pow(10, std::floor(std::log10(value)) - 1);
  std::string digits = fmt::format("{:.0f}", std::round(value / unit) * unit);
  for (auto place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(place, ",");
  return digits;
}

std::string seconds_text(double seconds) {
  if (seconds >= 0.995 || seconds == 0) return rounded_text(seconds) + " s";
  if (seconds >= 0.995e-3) return rounded_text(1e3 * seconds) + " ms";
  return rounded_text(1e6 * seconds) + " µs";
}

std::string percent_text(double share) {
  return fmt::format("{:.0f}%", std::isfinite(share) ? 100 * share : 0);
}

}  // namespace headrace::detail
