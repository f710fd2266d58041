#pragma once

// These have no calls and no branches, so that loops over them vectorise. Each is within about 2e-7
// of the true function, relative to its argument for GELU. A NaN goes through, to show in the loss.

#include <bit>
#include <cmath>
#include <cstdint>

#include "training/math/any_device.h"

namespace headrace::detail {

enum class Activation { none, relu, tanh, sigmoid, gelu };

/// e to the power of `value`, which must not be positive; below about -87 it stays at 1e-38.
HEADRACE_IN_LOOPS float exp_of_negative(float value) {
  value = value < -87.0F ? -87.0F : value;
  // Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the lowest bits.
  constexpr float rounder = 12582912.0F;
  const float shifted = value * 1.44269504F + rounder;
  const float twos = shifted - rounder;
  // ln 2 is in two parts, the first short enough that its product is exact.
  const float rest = value - twos * 0.693359375F + twos * 2.12194440e-4F;
  float series = 1.0F / 5040;
  series = series * rest + 1.0F / 720;
  series = series * rest + 1.0F / 120;
  series = series * rest + 1.0F / 24;
  series = series * rest + 1.0F / 6;
  series = series * rest + 0.5F;
  series = series * rest + 1;
  series = series * rest + 1;
  return series * std::bit_cast<float>((std::bit_cast<std::uint32_t>(shifted) + 127) << 23);
}

HEADRACE_IN_LOOPS float sigmoid_of(float value) {
  const float power = exp_of_negative(-std::fabs(value));
  return (value < 0 ? power : 1) / (1 + power);
}

HEADRACE_IN_LOOPS float tanh_of(float value) {
  const float power = exp_of_negative(-2 * std::fabs(value));
  const float far = std::copysign((1 - power) / (1 + power), value);
  // Near zero that difference cancels, and Taylor's series does better.
  const float square = value * value;
  const float near =
      value + value * square * (square * (2.0F / 15 - square * (17.0F / 315)) - 1.0F / 3);
  return square < 0.02F ? near : far;
}

/// The normal distribution function, by Abramowitz and Stegun's formula 26.2.17.
HEADRACE_IN_LOOPS float normal_share_below(float value, float density) {
  const float base = 1 / (1 + 0.2316419F * std::fabs(value));
  float series = 1.330274429F;
  series = series * base - 1.821255978F;
  series = series * base + 1.781477937F;
  series = series * base - 0.356563782F;
  series = series * base + 0.319381530F;
  const float tail = density * series * base;
  return value < 0 ? tail : 1 - tail;
}

HEADRACE_IN_LOOPS float normal_density(float value) {
  return 0.398942280F * exp_of_negative(-0.5F * value * value);
}

template <Activation activation>
HEADRACE_IN_LOOPS float activated(float sum) {
  if (activation == Activation::relu) return sum < 0 ? 0 : sum;
  if (activation == Activation::tanh) return tanh_of(sum);
  if (activation == Activation::sigmoid) return sigmoid_of(sum);
  if (activation == Activation::gelu) return sum * normal_share_below(sum, normal_density(sum));
  return sum;
}

/// Whether the slope follows from the activation's argument, where the others' follow from their
/// results.
constexpr bool slope_needs_sums(Activation activation) {
  return activation == Activation::gelu;
}

/// Carries a gradient back through an activation; `saved` is as `slope_needs_sums` says.
template <Activation activation>
HEADRACE_IN_LOOPS float through_slope(float gradient, float saved) {
  if (activation == Activation::relu) return saved > 0 ? gradient : 0;
  if (activation == Activation::tanh) return gradient * (1 - saved * saved);
  if (activation == Activation::sigmoid) return gradient * saved * (1 - saved);
  if (activation == Activation::gelu) {
    const float density = normal_density(saved);
    return gradient * (normal_share_below(saved, density) + saved * density);
  }
  return gradient;
}

}  // namespace headrace::detail
