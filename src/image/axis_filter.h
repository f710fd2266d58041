#pragma once

#include <cstdint>
#include <span>

#include "headrace/transformers.h"
#include "src/image/view.h"

namespace headrace::detail {

/// Bytes are resampled in fixed point with this many fractional bits, as in Pillow. With the same
/// weights and rounding, the results are the same to the last bit.
inline constexpr int weight_bits = 22;

/// How one axis is resampled: which inputs each output is made from, and with what weights.
class AxisFilter {
 public:
  /// The outputs span `box`, which has `steps` to an input; for `nearest`, it is all the inputs.
  AxisFilter(int input_length, Range box, int steps, int output_length, Resample filter);

  /// The inputs that some outputs depend on.
  Range inputs_for(Range outputs) const;

  /// For `nearest`: writes the input of each output from `first_output` on.
  void nearest_inputs(int first_output, std::span<int> inputs) const;

  /// For the other filters: the most inputs that one output has.
  int most_taps() const;

  /// For the other filters: returns one output's inputs and writes their weights, which sum to 1.
  Range weights_for(int output, std::span<double> weights) const;

  static std::int32_t to_fixed_point(double weight);

 private:
  double centre_of(int output) const { return start_ + (output + 0.5) * scale_; }
  Range support_of(int output) const;

  int input_length_;
  Resample filter_;
  double start_;
  double scale_;
  /// Shrinking widens the filter, which is what antialiases.
  double stretch_;
  double radius_;
};

}  // namespace headrace::detail
