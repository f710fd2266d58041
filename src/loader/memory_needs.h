#pragma once

#include <cstddef>

#include "src/system/memory/budget.h"

namespace headrace::detail {

/// The memory that would keep every worker busy, in bytes.
struct MemoryNeeds {
  /// One batch's dense sources, without which nothing can be done.
  std::size_t head = 0;
  /// The largest batch so far, with its ragged sources.
  std::size_t largest_batch = 0;
  /// The batches under way and ready, and the rows that have been read for them.
  std::size_t batches = 0;
  std::size_t blocks = 0;
  /// All the workers' scratch, and one example's.
  std::size_t scratch = 0;
  std::size_t example_scratch = 0;

  std::size_t total() const { return batches + blocks + scratch; }
};

/// One of `chosen` bytes. For 0, one that starts small and may grow into the memory that there is,
/// or into its part of that if several `loaders` serve one stream.
Budget make_budget(std::size_t chosen, std::size_t batch_bytes, std::size_t loaders = 1);

/// Raises the budget to the needs, as far as it may grow, and sets its reserve for scratch. Returns
/// the share of it that blocks may hold.
std::size_t fit_budget(Budget& budget, const MemoryNeeds& needs);

}  // namespace headrace::detail
