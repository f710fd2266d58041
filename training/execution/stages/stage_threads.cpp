#include "training/execution/stages/stage_threads.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include <pthread.h>
#include <sched.h>

#include "src/base/core/fail.h"

namespace headrace::detail {
namespace {

/// The cores that this thread may use, from `first` on and round again.
std::vector<int> allowed_cores_from(int first) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cores;
  std::string listed;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (!CPU_ISSET(core, &allowed)) continue;
    listed += (cores.empty() ? "" : ", ") + std::to_string(core);
    cores.push_back(core);
  }
  const auto found = std::ranges::find(cores, first);
  if (found == cores.end()) {
    fail<UsageError>("stages: the first core is {}, but this process may only use {}", first,
                     listed);
  }
  std::ranges::rotate(cores, found);
  return cores;
}

void pin_to_core(std::thread& thread, int core) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(core, &only);
  if (const int code = pthread_setaffinity_np(thread.native_handle(), sizeof only, &only)) {
    fail<Error>("stages: a thread cannot be pinned to core {}: {}", core,
                std::generic_category().message(code));
  }
}

}  // namespace

StageThreads::StageThreads(std::size_t stages, std::optional<int> first_core,
                           std::function<void()> on_failure)
    : on_failure_(std::move(on_failure)) {
  const std::vector<int> cores = first_core ? allowed_cores_from(*first_core) : std::vector<int>();
  try {
    for (std::size_t stage = 0; stage < stages; ++stage) {
      threads_.emplace_back([this, stage] { serve(stage); });
      if (first_core) pin_to_core(threads_.back(), cores[stage % cores.size()]);
    }
  } catch (...) {
    close();
    throw;
  }
}

StageThreads::~StageThreads() {
  close();
}

void StageThreads::close() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  posted_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void StageThreads::run(FunctionRef<void(std::size_t)> job) {
  std::unique_lock lock(mutex_);
  job_ = &job;
  ++jobs_;
  running_ = threads_.size();
  posted_.notify_all();
  finished_.wait(lock, [&] { return running_ == 0; });
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void StageThreads::serve(std::size_t stage) {
  pthread_setname_np(pthread_self(), "headrace-stage");
  std::unique_lock lock(mutex_);
  for (std::uint64_t done = 0;; ++done) {
    posted_.wait(lock, [&] { return is_closing_ || jobs_ > done; });
    if (is_closing_) return;
    lock.unlock();
    try {
      (*job_)(stage);
      lock.lock();
    } catch (...) {
      lock.lock();
      // Those that fail after it were made to.
      if (!error_) error_ = std::current_exception();
      on_failure_();
    }
    if (--running_ == 0) finished_.notify_one();
  }
}

}  // namespace headrace::detail
