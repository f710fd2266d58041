#pragma once

// A team of threads takes each channel: one thread on the CPU, and a block on a GPU. A team has
// `first()` and `step()`, which deal the examples out, and `sum(value)`, which all must call.

#include <cmath>
#include <cstddef>

#include "training/math/any_device.h"
#include "training/math/grids.h"

namespace headrace::detail {

/// Standardises each channel over all patches and examples, and then scales and shifts it.
struct BatchNorm {
  Grid grid{};
  float epsilon = 0;
  const float* weight = nullptr;
  const float* bias = nullptr;
  /// Whether the forward pass sets `means` and `variances` from the batch, or is given them.
  bool measures = false;
  float* means = nullptr;
  float* variances = nullptr;
};

struct BatchNormGradients {
  NormGradients of_norm{};
  /// These get the mean and the unbiased variance, times `statistics_factor`.
  GradientPlace mean{};
  GradientPlace variance{};
  float statistics_factor = 0;
};

/// Calls `use(index)` for this thread's share of a channel's values.
template <typename Team, typename Use>
HEADRACE_ANY_DEVICE void for_each_in_channel(const Team& team, const Grid& grid,
                                             std::size_t examples, std::size_t channel,
                                             const Use& use) {
  for (std::size_t patch = 0; patch < grid.patches; ++patch) {
    const std::size_t start = (patch * grid.channels + channel) * examples;
    for (std::size_t example = team.first(); example < examples; example += team.step()) {
      use(start + example);
    }
  }
}

template <typename Team>
HEADRACE_ANY_DEVICE void normalize_channel(const Team& team, const BatchNorm& norm,
                                           const ConstMatrix& input, std::size_t channel,
                                           float* output) {
  const auto for_each = [&](const auto& use) {
    for_each_in_channel(team, norm.grid, input.columns, channel, use);
  };
  float mean = 0;
  float variance = 0;
  if (norm.measures) {
    const auto count = static_cast<double>(norm.grid.patches * input.columns);
    double sum = 0;
    for_each([&](std::size_t index) { sum += input.data[index]; });
    mean = team.sum(sum) / count;
    double squares = 0;
    for_each([&](std::size_t index) {
      const float distance = input.data[index] - mean;
      squares += distance * distance;
    });
    variance = team.sum(squares) / count;
    if (team.first() == 0) {
      norm.means[channel] = mean;
      norm.variances[channel] = variance;
    }
  } else {
    mean = norm.means[channel];
    variance = norm.variances[channel];
  }
  const float factor = norm.weight[channel] / std::sqrt(variance + norm.epsilon);
  const float bias = norm.bias[channel];
  for_each([&](std::size_t index) { output[index] = (input.data[index] - mean) * factor + bias; });
}

template <typename Team>
HEADRACE_ANY_DEVICE void channel_gradients(const Team& team, const BatchNorm& norm,
                                           const ConstMatrix& input, std::size_t channel,
                                           const float* from, const BatchNormGradients& to) {
  const auto for_each = [&](const auto& use) {
    for_each_in_channel(team, norm.grid, input.columns, channel, use);
  };
  const auto count = static_cast<double>(norm.grid.patches * input.columns);
  const float mean = norm.means[channel];
  const float variance = norm.variances[channel];
  const float scale = 1 / std::sqrt(variance + norm.epsilon);
  const auto standardised = [&](std::size_t index) { return (input.data[index] - mean) * scale; };
  double of_bias = 0;
  double of_weight = 0;
  for_each([&](std::size_t index) {
    of_bias += from[index];
    of_weight += from[index] * standardised(index);
  });
  of_bias = team.sum(of_bias);
  of_weight = team.sum(of_weight);
  if (team.first() == 0) {
    const double unbiased = norm.measures ? variance * count / (count - 1) : variance;
    to.of_norm.weight.put(channel, of_weight);
    to.of_norm.bias.put(channel, of_bias);
    to.mean.put(channel, to.statistics_factor * mean);
    to.variance.put(channel, to.statistics_factor * unbiased);
  }
  if (!to.of_norm.input.is_wanted()) return;
  // Statistics that were measured depend on the input too.
  const float shift = norm.measures ? of_bias / count : 0;
  const float tilt = norm.measures ? of_weight / count : 0;
  const float factor = norm.weight[channel] * scale;
  for_each([&](std::size_t index) {
    to.of_norm.input.put(index, factor * (from[index] - shift - tilt * standardised(index)));
  });
}

}  // namespace headrace::detail
