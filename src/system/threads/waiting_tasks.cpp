#include "src/system/threads/waiting_tasks.h"

#include <algorithm>
#include <chrono>
#include <system_error>

#include <sys/resource.h>

#include "src/system/machine/stopwatch.h"
#include "src/system/threads/cancellation.h"

namespace headrace::detail {

std::size_t most_waiting_tasks() {
  rlimit descriptors{.rlim_cur = RLIM_INFINITY, .rlim_max = RLIM_INFINITY};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::clamp<std::size_t>(descriptors.rlim_cur / 16, 1, 32);
}

WaitingTasks::WaitingTasks(std::size_t count, std::size_t most_ahead,
                           std::function<void(std::size_t)> task)
    : task_(std::move(task)), most_ahead_(most_ahead), has_ended_(count), count_(count) {}

WaitingTasks::~WaitingTasks() {
  {
    const std::lock_guard lock(mutex_);
    count_ = 0;
  }
  stop_.request_stop();
  has_room_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

bool WaitingTasks::may_start() const {
  return started_ < count_ && started_ - taken_ < most_ahead_;
}

void WaitingTasks::work() {
  const std::stop_token stop = stop_.get_token();
  const CurrentStop current(stop);
  std::unique_lock lock(mutex_);
  while (true) {
    has_room_.wait(lock, [&] { return may_start() || started_ >= count_; });
    if (started_ >= count_) return;
    const std::size_t index = started_++;
    lock.unlock();
    std::exception_ptr error;
    try {
      task_(index);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (error && index < count_) {
      count_ = index + 1;
      error_ = std::move(error);
    }
    has_ended_[index] = true;
    while (ended_ < count_ && has_ended_[ended_]) ++ended_;
    if (ended_ >= std::min(wanted_, count_)) has_result_.notify_one();
  }
}

void WaitingTasks::add_threads() {
  const std::size_t more = std::clamp<std::size_t>(threads_.size(), 1, count_ - started_);
  const std::size_t wanted = std::min(threads_.size() + more, most_waiting_tasks());
  try {
    while (threads_.size() < wanted) threads_.emplace_back([this] { work(); });
  } catch (const std::system_error&) {
    if (threads_.empty()) throw;
  }
}

void WaitingTasks::wait_for_first(std::size_t count) {
  std::unique_lock lock(mutex_);
  wanted_ = count;
  // The threads double each millisecond for as long as tasks are left without one.
  while (ended_ < std::min(count, count_)) {
    const bool needs_threads = may_start() && threads_.size() < most_waiting_tasks();
    if (needs_threads) add_threads();
    has_result_.wait_for(lock, std::chrono::milliseconds(needs_threads ? 1 : 20));
    lock.unlock();
    check_for_cancellation();
    lock.lock();
  }
  if (error_ && count >= count_) std::rethrow_exception(error_);
  taken_ = count;
  has_room_.notify_one();
}

void run_waiting_tasks(std::size_t count, FunctionRef<void(std::size_t)> task) {
  constexpr double worth_threads_seconds = 0.001;
  const Stopwatch watch;
  std::size_t done = 0;
  while (done < count && (done + 1 == count || watch.seconds() < worth_threads_seconds)) {
    check_for_cancellation();
    task(done++);
  }
  if (done == count) return;
  const std::size_t left = count - done;
  WaitingTasks(left, left, [&](std::size_t index) { task(done + index); }).wait_for_first(left);
}

}  // namespace headrace::detail
