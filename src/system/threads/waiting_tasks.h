#pragma once

// For tasks that mostly wait for storage. They get threads of their own, since oneTBB has only one
// for each core. The results are those of a plain loop: the first error in order is the one thrown.

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "src/base/core/function_ref.h"

namespace headrace::detail {

/// The most tasks that run at once. Each may hold two descriptors.
std::size_t most_waiting_tasks();

/// Runs `task(0)`, `task(1)` and so on ahead of the one thread that takes their results.
class WaitingTasks {
 public:
  /// No task starts while `most_ahead` earlier ones have not been waited for.
  WaitingTasks(std::size_t count, std::size_t most_ahead, std::function<void(std::size_t)> task);

  /// Cancels the tasks that are under way, and waits for them.
  ~WaitingTasks();

  /// Waits until the first `count` tasks have ended, and throws the first one's error, if any has
  /// one. It can be cancelled and interrupted.
  void wait_for_first(std::size_t count);

 private:
  void work();
  void add_threads();
  bool may_start() const;

  std::function<void(std::size_t)> task_;
  std::size_t most_ahead_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_result_;
  std::vector<bool> has_ended_;
  /// Each counts tasks from the first. A failure lowers `count_`, since later ones are not wanted.
  std::size_t count_;
  std::size_t started_ = 0;
  std::size_t ended_ = 0;
  std::size_t wanted_ = 0;
  std::size_t taken_ = 0;
  /// The error of task `count_ - 1`, if that has failed.
  std::exception_ptr error_;
  std::stop_source stop_;
  std::vector<std::thread> threads_;
};

/// Runs `count` tasks, many at once unless they prove quick.
void run_waiting_tasks(std::size_t count, FunctionRef<void(std::size_t)> task);

}  // namespace headrace::detail
