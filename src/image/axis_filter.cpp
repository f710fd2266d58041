#include "src/image/axis_filter.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "src/base/core/portable_math.h"

namespace headrace::detail {
namespace {

double triangle(double distance) {
  return std::max(0.0, 1 - distance);
}

/// Keys's cubic with a = -1/2.
double cubic(double distance) {
  if (distance < 1) return (1.5 * distance - 2.5) * distance * distance + 1;
  if (distance < 2) return (((distance - 5) * distance + 8) * distance - 4) * -0.5;
  return 0;
}

double sinc(double distance) {
  const double angle = distance * std::numbers::pi;
  return distance == 0 ? 1 : portable::direction(angle).sine / angle;
}

double lanczos(double distance) {
  return distance < 3 ? sinc(distance) * sinc(distance / 3) : 0;
}

double weight_at(double distance, Resample filter) {
  if (filter == Resample::bilinear) return triangle(distance);
  return filter == Resample::bicubic ? cubic(distance) : lanczos(distance);
}

int reach_of(Resample filter) {
  if (filter == Resample::lanczos) return 3;
  return filter == Resample::bicubic ? 2 : 1;
}

}  // namespace

AxisFilter::AxisFilter(int input_length, Range box, int steps, int output_length, Resample filter)
    : input_length_(input_length),
      filter_(filter),
      start_(static_cast<double>(box.begin) / steps),
      scale_(static_cast<double>(box.length()) / steps / output_length),
      stretch_(std::max(scale_, 1.0)),
      radius_(stretch_ * reach_of(filter)) {}

Range AxisFilter::inputs_for(Range outputs) const {
  if (filter_ != Resample::nearest) {
    return {support_of(outputs.begin).begin, support_of(outputs.end - 1).end};
  }
  // `nearest_inputs` accumulates rounding errors, so allow for them rather than repeat its sum.
  const double slack = 1e-15 * outputs.end * input_length_;
  const double first = (outputs.begin + 0.5) * scale_ - slack;
  const double last = (outputs.end - 0.5) * scale_ + slack;
  return {static_cast<int>(std::max(first, 0.0)),
          static_cast<int>(std::min<double>(last + 1, input_length_))};
}

void AxisFilter::nearest_inputs(int first_output, std::span<int> inputs) const {
  // Pillow adds the step again and again, and where a centre falls between two inputs, the
  // rounding of that sum decides. A product would sometimes choose the other one.
  double centre = scale_ * 0.5;
  for (int output = 0; output < first_output; ++output) centre += scale_;
  for (int& input : inputs) {
    input = std::min(static_cast<int>(centre), input_length_ - 1);
    centre += scale_;
  }
}

int AxisFilter::most_taps() const {
  return static_cast<int>(std::min<double>(2 * std::ceil(radius_) + 1, input_length_));
}

Range AxisFilter::weights_for(int output, std::span<double> weights) const {
  const Range inputs = support_of(output);
  const double centre = centre_of(output);
  const double squeeze = 1 / stretch_;
  double sum = 0;
  for (int tap = 0; tap < inputs.length(); ++tap) {
    const double distance = std::abs((inputs.begin + tap - centre + 0.5) * squeeze);
    weights[tap] = weight_at(distance, filter_);
    sum += weights[tap];
  }
  for (double& weight : weights.first(inputs.length())) weight /= sum;
  return inputs;
}

std::int32_t AxisFilter::to_fixed_point(double weight) {
  return static_cast<std::int32_t>(weight * (1 << weight_bits) + std::copysign(0.5, weight));
}

Range AxisFilter::support_of(int output) const {
  const double centre = centre_of(output);
  return {static_cast<int>(std::max(centre - radius_ + 0.5, 0.0)),
          static_cast<int>(std::min<double>(centre + radius_ + 0.5, input_length_))};
}

}  // namespace headrace::detail
