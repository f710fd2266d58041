#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "training/backend/backend.h"
#include "training/backend/cuda/kernels/threads.h"
#include "training/math/clipping.h"

namespace headrace::detail::gpu {

template <typename Rule>
HEADRACE_ON_GPU void update_weight(const Rule& rule, const Trainable& trainable, std::size_t place,
                                   float gradient) {
  float weight = trainable.weights[place];
  State state{};
  for (std::size_t each = 0; each < most_states; ++each) {
    if (trainable.states[each] != nullptr) state[each] = trainable.states[each][place];
  }
  rule(weight, gradient, state);
  trainable.weights[place] = weight;
  for (std::size_t each = 0; each < most_states; ++each) {
    if (trainable.states[each] != nullptr) trainable.states[each][place] = state[each];
  }
}

template <typename Rule>
struct UpdateKernel {
  Rule rule;
  const float* gradient;
  std::size_t count;
  Trainable trainable;
  const int* is_halted;

  std::size_t threads() const { return count; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    if (*is_halted != 0) return;
    for_each_index(thread, count, [&](std::size_t index) {
      update_weight(rule, trainable, index, gradient[index]);
    });
  }
};

template <typename Rule>
struct UpdateRowsKernel {
  Rule rule;
  RowGradient gradient;
  Trainable table;
  const int* is_halted;

  std::size_t threads() const { return gradient.count * gradient.width; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    if (*is_halted != 0) return;
    const auto update = [&](std::size_t index, std::size_t entry, std::size_t column) {
      const std::int64_t row = gradient.rows[entry];
      if (row == RowGradient::no_row) return;
      update_weight(rule, table, row * gradient.width + column, gradient.values[index]);
    };
    for_each_element(thread, gradient.count, gradient.width, update);
  }
};

/// Several arrays, so that a model's gradients need not have a launch each.
struct GradientGroup {
  static constexpr std::size_t capacity = 16;

  std::array<float*, capacity> arrays{};
  std::array<std::size_t, capacity> sizes{};
  std::size_t count = 0;
  std::size_t longest = 0;

  template <typename Thread, typename Use>
  HEADRACE_ON_GPU void for_each_value(Thread thread, const Use& use) const {
    for (std::size_t each = 0; each < count; ++each) {
      float* values = arrays[each];
      for_each_index(thread, sizes[each], [&](std::size_t index) { use(values[index]); });
    }
  }
};

/// Writes a sum for each block, in double, since it is the gradients that are far too large that
/// most need clipping.
struct SquaresKernel {
  using Shared = WarpSums<double>;

  GradientGroup group;
  double* block_sums;

  std::size_t threads() const { return group.longest; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread, Shared& sums) const {
    double sum = 0;
    group.for_each_value(thread, [&](double value) { sum += value * value; });
    sum = block_sum(thread, sum, sums);
    if (thread.index() == 0) block_sums[thread.block()] = sum;
  }
};

struct GradientNorm {
  double squares;
  float clipping_factor;
};

/// One block adds up what `SquaresKernel` wrote.
struct NormKernel {
  using Shared = WarpSums<double>;

  const double* block_sums;
  std::size_t count;
  double max_norm;
  GradientNorm* norm;

  static std::size_t threads() { return block_size; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread, Shared& sums) const {
    double sum = 0;
    for_each_index(thread, count, [&](std::size_t index) { sum += block_sums[index]; });
    sum = block_sum(thread, sum, sums);
    if (thread.index() == 0) *norm = {sum, clipping_factor(sum, max_norm)};
  }
};

struct ScaleKernel {
  GradientGroup group;
  float factor;
  /// If given, its factor takes the place of the other.
  const GradientNorm* norm;

  std::size_t threads() const { return group.longest; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    const float chosen = norm != nullptr ? norm->clipping_factor : factor;
    if (chosen != 1) group.for_each_value(thread, [&](float& value) { value *= chosen; });
  }
};

}  // namespace headrace::detail::gpu
