#pragma once

#include <cmath>
#include <cstddef>

#include "training/backend/cuda/kernels/threads.h"
#include "training/math/batch_norm.h"

namespace headrace::detail::gpu {

/// A thread takes each patch of each example.
struct LayerNormKernel {
  LayerNorm norm;
  ConstMatrix input;
  float* output;

  std::size_t threads() const { return norm.grid.patches * input.columns; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    const std::size_t channels = norm.grid.channels;
    const auto normalize = [&](std::size_t moment, std::size_t patch, std::size_t example) {
      const auto place = [&](std::size_t channel) {
        return (patch * channels + channel) * input.columns + example;
      };
      float sum = 0;
      for (std::size_t each = 0; each < channels; ++each) sum += input.data[place(each)];
      const float mean = sum / channels;
      float squares = 0;
      for (std::size_t each = 0; each < channels; ++each) {
        const float distance = input.data[place(each)] - mean;
        squares += distance * distance;
      }
      const float scale = 1 / std::sqrt(squares / channels + norm.epsilon);
      norm.means[moment] = mean;
      norm.scales[moment] = scale;
      for (std::size_t each = 0; each < channels; ++each) {
        const float standardised = (input.data[place(each)] - mean) * scale;
        output[place(each)] = standardised * norm.weight[each] + norm.bias[each];
      }
    };
    for_each_element(thread, norm.grid.patches, input.columns, normalize);
  }
};

/// The same threads, for the input's gradient. It gets `addend` too, unless that is null.
struct LayerNormInputKernel {
  LayerNorm norm;
  ConstMatrix input;
  const float* from;
  const float* addend;
  GradientPlace to;

  std::size_t threads() const { return norm.grid.patches * input.columns; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    const std::size_t channels = norm.grid.channels;
    const auto carry = [&](std::size_t moment, std::size_t patch, std::size_t example) {
      const float mean = norm.means[moment];
      const float scale = norm.scales[moment];
      const auto place = [&](std::size_t channel) {
        return (patch * channels + channel) * input.columns + example;
      };
      float shift = 0;
      float tilt = 0;
      for (std::size_t each = 0; each < channels; ++each) {
        const float gradient = from[place(each)] * norm.weight[each] / channels;
        shift += gradient;
        tilt += gradient * (input.data[place(each)] - mean) * scale;
      }
      for (std::size_t each = 0; each < channels; ++each) {
        const std::size_t own = place(each);
        const float standardised = (input.data[own] - mean) * scale;
        const float level = from[own] * norm.weight[each] - shift - tilt * standardised;
        to.put(own, scale * level + (addend != nullptr ? addend[own] : 0));
      }
    };
    for_each_element(thread, norm.grid.patches, input.columns, carry);
  }
};

/// A block, as batch_norm.h's team.
template <typename Thread>
struct BlockTeam {
  Thread thread;
  WarpSums<double>& sums;

  HEADRACE_ON_GPU std::size_t first() const { return thread.index(); }
  HEADRACE_ON_GPU static std::size_t step() { return block_size; }
  HEADRACE_ON_GPU double sum(double value) const { return block_sum(thread, value, sums); }
};

/// A block takes each channel, here and below.
struct LayerNormParametersKernel {
  using Shared = WarpSums<double>;

  LayerNorm norm;
  ConstMatrix input;
  const float* from;
  NormGradients to;

  std::size_t threads() const { return norm.grid.channels * block_size; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread, Shared& sums) const {
    const std::size_t channels = norm.grid.channels;
    const std::size_t examples = input.columns;
    for (std::size_t channel = thread.block(); channel < channels; channel += thread.blocks()) {
      double of_weight = 0;
      double of_bias = 0;
      for (std::size_t moment = thread.index(); moment < norm.grid.patches * examples;
           moment += block_size) {
        const std::size_t own =
            (moment / examples * channels + channel) * examples + moment % examples;
        of_weight += from[own] * (input.data[own] - norm.means[moment]) * norm.scales[moment];
        of_bias += from[own];
      }
      of_weight = block_sum(thread, of_weight, sums);
      of_bias = block_sum(thread, of_bias, sums);
      if (thread.index() != 0) continue;
      to.weight.put(channel, of_weight);
      to.bias.put(channel, of_bias);
    }
  }
};

struct BatchNormKernel {
  using Shared = WarpSums<double>;

  BatchNorm norm;
  ConstMatrix input;
  float* output;

  std::size_t threads() const { return norm.grid.channels * block_size; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread, Shared& sums) const {
    for (std::size_t own = thread.block(); own < norm.grid.channels; own += thread.blocks()) {
      normalize_channel(BlockTeam<Thread>{thread, sums}, norm, input, own, output);
    }
  }
};

struct BatchNormGradientsKernel {
  using Shared = WarpSums<double>;

  BatchNorm norm;
  ConstMatrix input;
  const float* from;
  BatchNormGradients to;

  std::size_t threads() const { return norm.grid.channels * block_size; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread, Shared& sums) const {
    for (std::size_t own = thread.block(); own < norm.grid.channels; own += thread.blocks()) {
      channel_gradients(BlockTeam<Thread>{thread, sums}, norm, input, own, from, to);
    }
  }
};

}  // namespace headrace::detail::gpu
