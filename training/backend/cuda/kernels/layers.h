#pragma once

// The kernels of all layers but embeddings. Their matrices are row-major, unless they say
// otherwise.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "training/backend/backend.h"
#include "training/backend/cuda/kernels/threads.h"

namespace headrace::detail::gpu {

HEADRACE_ON_GPU void store(float* place, Write write, float value) {
  *place = write == Write::add ? *place + value : value;
}

template <Activation activation>
using KnownActivation = std::integral_constant<Activation, activation>;

/// Calls `use` with a constant. All threads take the same branch, which costs next to nothing.
template <typename Use>
HEADRACE_ON_GPU float with_activation(Activation activation, const Use& use) {
  if (activation == Activation::relu) return use(KnownActivation<Activation::relu>());
  if (activation == Activation::tanh) return use(KnownActivation<Activation::tanh>());
  if (activation == Activation::sigmoid) return use(KnownActivation<Activation::sigmoid>());
  if (activation == Activation::gelu) return use(KnownActivation<Activation::gelu>());
  return use(KnownActivation<Activation::none>());
}

struct FillKernel {
  float value;
  float* to;
  std::size_t count;

  std::size_t threads() const { return count; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    for_each_index(thread, count, [&](std::size_t index) { to[index] = value; });
  }
};

/// Gives `ByteFeatures` their floats.
struct ExpandBytesKernel {
  const std::uint8_t* bytes;
  std::size_t count;
  const float* tables;
  std::size_t channels;
  std::size_t channel_run;
  float* to;

  std::size_t threads() const { return count; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    const auto expand = [&](std::size_t index, std::size_t run, std::size_t /*within*/) {
      if (index < count) to[index] = tables[run % channels * 256 + bytes[index]];
    };
    for_each_element(thread, groups_of(channel_run, count), channel_run, expand);
  }
};

/// The bias and the activation, in one pass.
struct FinishKernel {
  Ending ending;
  Matrix values;

  std::size_t threads() const { return values.rows * values.columns; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    const auto finish = [&](std::size_t index, std::size_t row, std::size_t /*column*/) {
      const float sum = values.data[index] + (ending.bias != nullptr ? ending.bias[row] : 0);
      if (slope_needs_sums(ending.activation)) ending.sums[index] = sum;
      values.data[index] = with_activation(
          ending.activation, [&](auto known) { return activated<decltype(known)::value>(sum); });
    };
    for_each_element(thread, values.rows, values.columns, finish);
  }
};

struct SlopeKernel {
  Slope slope;
  float* gradient;
  std::size_t count;

  std::size_t threads() const { return count; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    for_each_index(thread, count, [&](std::size_t index) {
      gradient[index] = with_activation(slope.activation, [&](auto known) {
        return through_slope<decltype(known)::value>(gradient[index], slope.saved[index]);
      });
    });
  }
};

struct CopyKernel {
  ConstMatrix from;
  Write write;
  Matrix to;

  std::size_t threads() const { return to.rows * to.columns; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    for_each_index(thread, to.rows * to.columns,
                   [&](std::size_t index) { store(to.data + index, write, from.data[index]); });
  }
};

/// Copies from a column-major matrix, as a batch's features are.
struct TransposeKernel {
  using Shared = SharedTile;

  ConstMatrix from;
  Write write;
  Matrix to;

  std::size_t threads() const { return threads_to_transpose(to.columns, to.rows); }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread, Shared& tile) const {
    transpose(
        thread, tile, to.columns, to.rows,
        [&](std::size_t example, std::size_t row) { return *from.at(row, example); },
        [&](std::size_t example, std::size_t row, float value) {
          store(to.at(row, example), write, value);
        });
  }
};

struct DropoutKernel {
  DropoutMask mask;
  /// In any layout.
  ConstMatrix from;
  Write write;
  Matrix to;

  std::size_t threads() const { return to.rows * to.columns; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    const auto drop = [&](std::size_t index, std::size_t row, std::size_t column) {
      store(to.data + index, write, mask.factor(row, column) * *from.at(row, column));
    };
    for_each_element(thread, to.rows, to.columns, drop);
  }
};

/// A block sums each row.
struct BiasGradientKernel {
  using Shared = WarpSums<float>;

  ConstMatrix from;
  Write write;
  float* to;

  std::size_t threads() const { return from.rows * block_size; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread, Shared& sums) const {
    for (std::size_t row = thread.block(); row < from.rows; row += thread.blocks()) {
      float sum = 0;
      for (std::size_t column = thread.index(); column < from.columns; column += block_size) {
        sum += *from.at(row, column);
      }
      sum = block_sum(thread, sum, sums);
      if (thread.index() == 0) store(to + row, write, sum);
    }
  }
};

}  // namespace headrace::detail::gpu
