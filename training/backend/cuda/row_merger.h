#pragma once

#include <cstddef>
#include <cstdint>

#include "training/backend/backend.h"
#include "training/backend/cuda/work_queue.h"

namespace headrace::detail::gpu {

/// `Backend::merge_rows`, without a trip to the host. The distinct rows come out in ascending
/// order.
class RowMerger {
 public:
  /// `queue` must outlive it.
  explicit RowMerger(const WorkQueue& queue) : queue_(queue) {}

  /// Every row number is below `row_bound`; a lower bound makes for fewer passes of the sort.
  void merge(const RowGradient& gradient, std::size_t row_bound);

 private:
  /// Calls `run(CubScratch&)` once for the size and once for the work.
  template <typename Run>
  void run_cub(const Run& run);

  const WorkQueue& queue_;
  Scratch<std::uint32_t> places_;
  Scratch<std::uint32_t> entries_;
  Scratch<std::int64_t> sorted_rows_;
  Scratch<float> sums_;
  Scratch<std::byte> for_cub_;
};

}  // namespace headrace::detail::gpu
