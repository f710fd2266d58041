#include "src/profile/report/axis.h"

#include <algorithm>
#include <cmath>

namespace headrace::detail {
namespace {

constexpr double most_steps = 6;

/// The smallest of 1, 2 and 5 times a power of ten that is at least `least`.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

}  // namespace

Axis::Axis(double low, double high, Scale scale) : is_logarithmic_(scale == Scale::logarithmic) {
  if (is_logarithmic_) {
    low = std::log10(low);
    high = std::log10(high);
  }
  if (high - low <= 1e-9 * std::abs(high)) high = low + std::max(1.0, std::abs(low) / 10);
  double step = round_step(high / most_steps - low / most_steps);
  if (scale != Scale::linear) step = std::max(step, 1.0);
  const double first = std::floor(low / step);
  const auto steps = static_cast<int>(std::ceil(high / step) - first);
  for (int i = 0; i <= steps; ++i) {
    const double tick = (first + i) * step;
    ticks_.push_back(is_logarithmic_ ? std::pow(10, tick) : tick);
  }
}

double Axis::place(double value) const {
  const double low = ticks_.front();
  const double high = ticks_.back();
  value = std::clamp(value, low, high);
  return is_logarithmic_ ? std::log(value / low) / std::log(high / low)
                         : (value - low) / (high - low);
}

}  // namespace headrace::detail
