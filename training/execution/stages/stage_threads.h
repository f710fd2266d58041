#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "src/base/core/function_ref.h"

namespace headrace::detail {

/// A thread for each stage, asleep between jobs.
class StageThreads {
 public:
  /// A job that throws calls `on_failure`, which must make the others end. A `first_core` that the
  /// caller may not use is a `UsageError`.
  StageThreads(std::size_t stages, std::optional<int> first_core, std::function<void()> on_failure);
  ~StageThreads();

  /// Calls `job(stage)` on each stage's thread, and waits for all. It throws what the first to fail
  /// threw.
  void run(FunctionRef<void(std::size_t)> job);

 private:
  void serve(std::size_t stage);
  void close();

  std::function<void()> on_failure_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  const FunctionRef<void(std::size_t)>* job_ = nullptr;
  std::uint64_t jobs_ = 0;
  std::size_t running_ = 0;
  std::exception_ptr error_;
  bool is_closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace headrace::detail
