#pragma once

// Sums the runs of equal row numbers in a sorted gradient, as a tree whose shape depends only on
// the row numbers. The first level sums within each stretch of 64 places, the next within each
// stretch of 64 such stretches, and so on. No thread adds more than 64 terms in a level, however
// often one id is repeated, and none needs an atomic.

#include <cstddef>
#include <cstdint>

#include "training/backend/backend.h"
#include "training/backend/cuda/kernels/threads.h"

namespace headrace::detail::gpu {

inline constexpr std::size_t merge_fan = 64;

/// A piece is the part of a run within one stretch. Its sum is kept at its first place.
struct SortedRuns {
  const std::int64_t* rows;
  std::size_t count;
  std::size_t width;
  /// `width` for each place.
  float* sums;
  /// The length of the stretches that have been summed already: a power of `merge_fan`.
  std::size_t summed;

  HEADRACE_ON_GPU bool starts_run(std::size_t place) const {
    return place == 0 || rows[place] != rows[place - 1];
  }

  HEADRACE_ON_GPU bool starts_piece(std::size_t place) const {
    return (place & (summed * merge_fan - 1)) == 0 || starts_run(place);
  }

  /// Adds up `term(place)` over the earlier level's pieces in the piece that starts at `first`.
  template <typename Term>
  HEADRACE_ON_GPU float sum_piece(std::size_t first, const Term& term) const {
    const std::size_t second = (first | (summed - 1)) + 1;
    const std::size_t last_in_stretch = first | (summed * merge_fan - 1);
    const auto belongs = [&](std::size_t later) {
      const std::size_t place = second + later * summed;
      return place <= last_in_stretch && place < count && rows[place] == rows[first];
    };
    // With the count known, the loads below need not wait for one another.
    const std::size_t more = belongs(0) ? count_passing(merge_fan, belongs) : 0;
    float sum = term(first);
    for (std::size_t later = 0; later < more; ++later) sum += term(second + later * summed);
    return sum;
  }

  HEADRACE_ON_GPU float sum_earlier_pieces(std::size_t first, std::size_t column) const {
    return sum_piece(first, [&](std::size_t place) { return sums[place * width + column]; });
  }
};

struct CountUpKernel {
  std::uint32_t* to;
  std::size_t count;

  std::size_t threads() const { return count; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    for_each_index(thread, count, [&](std::size_t index) { to[index] = index; });
  }
};

/// The first level, which fetches the values and marks the start of each run with a 1.
struct StartMergeKernel {
  SortedRuns runs;
  const float* values;
  /// Each sorted place's entry among the `values`.
  const std::uint32_t* entries;
  std::uint32_t* marks;

  std::size_t threads() const { return runs.count * runs.width; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    const auto sum = [&](std::size_t index, std::size_t first, std::size_t column) {
      if (column == 0) marks[first] = runs.starts_run(first) ? 1 : 0;
      if (!runs.starts_piece(first)) return;
      runs.sums[index] = runs.sum_piece(
          first, [&](std::size_t place) { return values[entries[place] * runs.width + column]; });
    };
    for_each_element(thread, runs.count, runs.width, sum);
  }
};

struct ContinueMergeKernel {
  SortedRuns runs;

  std::size_t threads() const { return runs.count * runs.width; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    const auto sum = [&](std::size_t index, std::size_t first, std::size_t column) {
      if (runs.starts_piece(first)) runs.sums[index] = runs.sum_earlier_pieces(first, column);
    };
    for_each_element(thread, runs.count, runs.width, sum);
  }
};

/// The last level, whose one stretch holds every place. It packs the runs' sums and pads the rest.
struct EndMergeKernel {
  SortedRuns runs;
  /// Each place's run, counted from 1.
  const std::uint32_t* run_numbers;
  RowGradient to;

  std::size_t threads() const { return runs.count * runs.width; }

  template <typename Thread>
  HEADRACE_ON_GPU void operator()(Thread thread) const {
    const std::size_t distinct = run_numbers[runs.count - 1];
    const auto write = [&](std::size_t entry, std::size_t column, std::int64_t row, float value) {
      to.values[entry * to.width + column] = value;
      if (column == 0) to.rows[entry] = row;
    };
    const auto sum = [&](std::size_t /*index*/, std::size_t place, std::size_t column) {
      if (place >= distinct) write(place, column, RowGradient::no_row, 0);
      if (!runs.starts_run(place)) return;
      write(run_numbers[place] - 1, column, runs.rows[place],
            runs.sum_earlier_pieces(place, column));
    };
    for_each_element(thread, runs.count, runs.width, sum);
  }
};

}  // namespace headrace::detail::gpu
