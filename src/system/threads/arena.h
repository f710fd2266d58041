#pragma once

#include <cstddef>
#include <memory>

#include "src/base/core/function_ref.h"

namespace headrace::detail {

/// A claim on oneTBB's worker threads. The process has one set of them, a thread short of its
/// cores, which all arenas share: loaders, trainers and the host program never oversubscribe it.
class Arena {
 public:
  /// Workers go to `low` arenas only when the others have nothing to do.
  enum class Priority { low, normal };

  /// The most workers that an arena can get: none after a fork from a process that had an arena.
  static std::size_t available_workers();

  /// Uses up to `workers` of oneTBB's threads, and never more than are available.
  Arena(std::size_t workers, Priority priority);

  /// Does not wait for posted tasks; they still run.
  ~Arena();

  std::size_t workers() const;

  /// Has a worker call `task(argument)`, which must not throw. The arena needs a worker.
  void post(void (*task)(void*), void* argument);

  /// Calls `body` for each of [0, count) on this thread and on the workers that are free, and
  /// returns when all calls have. `body` must not throw.
  void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> body);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace headrace::detail
