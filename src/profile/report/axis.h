#pragma once

#include <vector>

namespace headrace::detail {

/// A range of values, widened to round ends, with round ticks.
class Axis {
 public:
  enum class Scale { linear, whole_numbers, logarithmic };

  /// A logarithmic one needs a positive `low`.
  Axis(double low, double high, Scale scale);

  /// From 0 at the low end to 1 at the high one; a value outside gets the nearer.
  double place(double value) const;

  const std::vector<double>& ticks() const { return ticks_; }

 private:
  bool is_logarithmic_;
  std::vector<double> ticks_;
};

}  // namespace headrace::detail
