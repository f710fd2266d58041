#pragma once

#include <cstddef>
#include <vector>

#include "src/stream/description.h"

namespace headrace::detail {

/// Where a batch's dense sources lie in its one buffer, before the tail. For a feed's batches,
/// which bring their own memory, it gives only the size.
struct BatchLayout {
  struct Slot {
    bool is_ragged = false;
    std::size_t offset = 0;
    std::size_t example_bytes = 0;
  };

  explicit BatchLayout(const StreamDescription& stream);

  /// One for each source.
  std::vector<Slot> slots;
  /// In the largest batch.
  std::size_t rows = 0;
  /// The buffer's size.
  std::size_t bytes = 0;
  bool has_ragged = false;
};

/// Throws the `UsageError` for a budget that cannot hold one batch.
[[noreturn]] void fail_budget_too_small(std::size_t budget, std::size_t batch_bytes);

/// Throws a `std::bad_alloc` that says what to change.
[[noreturn]] void fail_out_of_memory(std::size_t budget, std::size_t batch_bytes);

}  // namespace headrace::detail
