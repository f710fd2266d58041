#pragma once

// The kernels on grids of patches and channels. Neighbouring threads take neighbouring examples.

#include <cmath>
#include <cstddef>

#include "training/backend/cuda/kernels/layers.h"
#include "training/backend/cuda/kernels/threads.h"

namespace headrace::detail::gpu {

struct CutPatchesKernel {
  using Shared = SharedTile;

  PatchCut cut;
  ConstMatrix images;
  Matrix to;

  std::size_t threads() const { return threads_to_transpose(to.columns, to.rows); }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread, Shared& tile) const {
    transpose(
        thread, tile, to.columns, to.rows,
        [&](std::size_t example, std::size_t place) { return *images.at(place, example); },
        [&](std::size_t example, std::size_t place, float value) {
          *to.at(cut.place_in_grid(place), example) = value;
        });
  }
};

/// A grid as `groups` row-major matrices, with a row for each place along an axis.
struct AxisView {
  std::size_t groups;
  std::size_t length;
  std::size_t run;

  HEADRACE_ANY_DEVICE std::size_t size() const { return groups * length * run; }
};

/// Adds a bias along the axis to `sums`, and writes activation(sums) + addend, which may be in
/// their place. The bias and the addend may be null.
struct FinishLinesKernel {
  AxisView view;
  float* sums;
  const float* bias;
  Activation activation;
  const float* addend;
  float* output;

  std::size_t threads() const { return view.size(); }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    const auto finish = [&](std::size_t index, std::size_t row, std::size_t /*column*/) {
      if (bias != nullptr) sums[index] += bias[row % view.length];
      const float value = with_activation(
          activation, [&](auto known) { return activated<decltype(known)::value>(sums[index]); });
      output[index] = value + (addend != nullptr ? addend[index] : 0);
    };
    for_each_element(thread, view.groups * view.length, view.run, finish);
  }
};

/// A block takes each place along the axis.
struct LineBiasGradientKernel {
  using Shared = WarpSums<float>;

  AxisView view;
  const float* from;
  GradientPlace to;

  std::size_t threads() const { return view.length * block_size; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread, Shared& sums) const {
    for (std::size_t place = thread.block(); place < view.length; place += thread.blocks()) {
      float sum = 0;
      for (std::size_t group = 0; group < view.groups; ++group) {
        const float* row = from + (group * view.length + place) * view.run;
        for (std::size_t each = thread.index(); each < view.run; each += block_size) {
          sum += row[each];
        }
      }
      sum = block_sum(thread, sum, sums);
      if (thread.index() == 0) to.put(place, sum);
    }
  }
};

/// Writes `factor` times each column's sum.
struct SumColumnsKernel {
  ConstMatrix from;
  float factor;
  GradientPlace to;

  std::size_t threads() const { return from.columns; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    for_each_index(thread, from.columns, [&](std::size_t column) {
      float sum = 0;
      for (std::size_t row = 0; row < from.rows; ++row) sum += *from.at(row, column);
      to.put(column, factor * sum);
    });
  }
};

/// Writes `factor` times the `count` values, `copies` times over.
struct SpreadKernel {
  const float* from;
  std::size_t count;
  std::size_t copies;
  float factor;
  GradientPlace to;

  std::size_t threads() const { return copies * count; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    const auto spread = [&](std::size_t index, std::size_t /*copy*/, std::size_t place) {
      to.put(index, factor * from[place]);
    };
    for_each_element(thread, copies, count, spread);
  }
};

}  // namespace headrace::detail::gpu
