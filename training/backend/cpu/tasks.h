#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <vector>

#include "src/system/threads/arena.h"
#include "training/backend/cpu/denormals.h"
#include "training/backend/cpu/kernels.h"

namespace headrace::detail {

/// Tasks are small, because a worker may leave for the loader or come back at any time.
inline constexpr std::size_t elements_per_task = 1 << 14;

/// Waking a worker takes microseconds, so an operation that is about as quick stays on one thread.
inline constexpr std::size_t fewest_shared_elements = 1 << 16;

/// A matrix product of fewer multiplications than this stays on one thread.
inline constexpr std::size_t fewest_shared_products = 1 << 20;

/// The threads of a CPU back end. No task adds to another's results, so it does not matter which
/// thread runs which. The caller's thread must flush denormals already.
class TaskRunner {
 public:
  explicit TaskRunner(std::size_t threads)
      : arena_(threads - 1, Arena::Priority::low), next_(arena_.workers() + 1) {}

  std::size_t threads() const { return arena_.workers() + 1; }

  template <typename Task>
  void run(std::size_t tasks, bool is_worth_sharing, const Task& task) {
    if (!is_worth_sharing) {
      for (std::size_t index = 0; index < tasks; ++index) task(index);
      return;
    }
    arena_.parallel_for(tasks, [&](std::size_t index) {
      const FlushDenormals flush;
      task(index);
    });
  }

  /// Calls `task(index, slot)`. Slots are below `threads()`, and no two calls have one at a time.
  /// Each slot takes its own stripe of the tasks, and then what is left of the others'.
  template <typename Task>
  void run_in_slots(std::size_t tasks, bool is_worth_sharing, const Task& task) {
    const std::size_t slots = std::min(tasks, threads());
    const auto start_of = [&](std::size_t stripe) { return tasks * stripe / slots; };
    for (std::size_t stripe = 0; stripe < slots; ++stripe) next_[stripe] = start_of(stripe);
    run(slots, is_worth_sharing, [&](std::size_t slot) {
      for (std::size_t turn = 0; turn < slots; ++turn) {
        const std::size_t stripe = (slot + turn) % slots;
        const std::size_t end = start_of(stripe + 1);
        for (std::size_t index = next_[stripe]++; index < end; index = next_[stripe]++) {
          task(index, slot);
        }
      }
    });
  }

  /// Calls `task(stripe)` for parts of `count` items, each as much work as `cost` elements.
  template <typename Task>
  void run_stripes(std::size_t count, std::size_t cost, const Task& task) {
    if (count * cost < fewest_shared_elements) return task(Stripe{0, count});
    const std::size_t size = parts_in(elements_per_task, cost);
    run(parts_in(count, size), true, [&](std::size_t part) { task(part_of(count, size, part)); });
  }

 private:
  Arena arena_;
  /// The next task of each slot's stripe.
  std::vector<std::atomic<std::size_t>> next_;
};

}  // namespace headrace::detail
