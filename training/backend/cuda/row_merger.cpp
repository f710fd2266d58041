#include "training/backend/cuda/row_merger.h"

#include <bit>
#include <limits>

namespace headrace::detail::gpu {

template <typename Run>
void RowMerger::run_cub(const Run& run) {
  CubScratch scratch;
  queue_.context().check(run(scratch), "sort ids");
  scratch.memory = for_cub_.at_least(queue_.context(), scratch.bytes);
  queue_.context().check(run(scratch), "sort ids");
}

void RowMerger::merge(const RowGradient& gradient, std::size_t row_bound) {
  const Context& context = queue_.context();
  if (gradient.count < 2) return;
  if (gradient.count > std::numeric_limits<int>::max()) {
    context.fail("one step cannot look up " + std::to_string(gradient.count) +
                 " ids; use a smaller batch");
  }
  const auto count = static_cast<int>(gradient.count);
  std::uint32_t* places = places_.at_least(context, count);
  std::uint32_t* entries = entries_.at_least(context, count);
  std::int64_t* rows = sorted_rows_.at_least(context, count);
  SortedRuns runs{.rows = rows,
                  .count = gradient.count,
                  .width = gradient.width,
                  .sums = sums_.at_least(context, gradient.count * gradient.width),
                  .summed = 1};

  queue_.launch(CountUpKernel{places, gradient.count});
  // With bits enough for the bound itself, `no_row` is greater than any row.
  const SortedPairs pairs{.keys = reinterpret_cast<const std::uint64_t*>(gradient.rows),
                          .sorted_keys = reinterpret_cast<std::uint64_t*>(rows),
                          .values = places,
                          .sorted_values = entries,
                          .count = count,
                          .bits = static_cast<int>(std::bit_width(row_bound))};
  run_cub([&](CubScratch& scratch) { return sort_pairs(scratch, pairs, queue_.stream()); });

  // The sort has done with the places.
  std::uint32_t* run_numbers = places;
  queue_.launch(StartMergeKernel{runs, gradient.values, entries, run_numbers});
  run_cub([&](CubScratch& scratch) {
    return inclusive_sum(scratch, run_numbers, count, queue_.stream());
  });
  for (runs.summed = merge_fan; runs.summed * merge_fan < runs.count; runs.summed *= merge_fan) {
    queue_.launch(ContinueMergeKernel{runs});
  }
  queue_.launch(EndMergeKernel{runs, run_numbers, gradient});
}

}  // namespace headrace::detail::gpu
