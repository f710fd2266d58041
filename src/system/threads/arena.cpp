#include "src/system/threads/arena.h"

#include <algorithm>
#include <mutex>
#include <new>
#include <utility>

// In oneTBB 2021.5 the scheduler's handle is a preview, which the library has but the header hides.
#define TBB_PREVIEW_WAITING_FOR_WORKERS 1

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/version.h>
#include <pthread.h>

#include "src/system/threads/hand_off.h"

namespace headrace::detail {
namespace {

/// In the child of a fork, oneTBB's workers are gone, and may have left its locks taken.
bool has_lost_workers = false;

thread_local bool has_used_an_arena = false;

tbb::task_scheduler_handle attach_to_scheduler() {
#if TBB_INTERFACE_VERSION >= 12060  // 2021.6
  return tbb::task_scheduler_handle{tbb::attach{}};
#else
  return tbb::task_scheduler_handle::get();
#endif
}

/// oneTBB keeps some state for each thread that has used it, and takes that apart at the exit. In
/// the child of a fork that could crash or hang, so the thread gives it up first. Its next use of
/// oneTBB makes it anew.
void leave_tbb_before_fork() {
  if (!std::exchange(has_used_an_arena, false)) return;
  // While there is another handle, finalising does not wait for the workers.
  const tbb::task_scheduler_handle other = attach_to_scheduler();
  tbb::task_scheduler_handle handle = attach_to_scheduler();
  tbb::finalize(handle, std::nothrow);
}

}  // namespace

struct Arena::State {
  std::size_t workers;
  tbb::task_arena arena;
};

std::size_t Arena::available_workers() {
  // oneTBB notes the process's cores on its first use, by means that ThreadSanitizer cannot see.
  static std::once_flag first_use;
  std::call_once(first_use, [] {
    pthread_atfork(leave_tbb_before_fork, nullptr, [] { has_lost_workers = true; });
    tbb::info::default_concurrency();
  });
  if (has_lost_workers) return 0;
  // Asking for more than the host program allows would make oneTBB print a warning.
  const std::size_t allowed =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return std::clamp<std::size_t>(allowed, 1, tbb::info::default_concurrency()) - 1;
}

Arena::Arena(std::size_t workers, Priority priority) : state_(std::make_unique<State>()) {
  using Level = tbb::task_arena::priority;
  state_->workers = std::min(workers, available_workers());
  if (state_->workers == 0) return;
  has_used_an_arena = true;
  // One more slot is reserved for the thread that calls `parallel_for`.
  state_->arena.initialize(static_cast<int>(state_->workers) + 1, 1,
                           priority == Priority::low ? Level::low : Level::normal);
}

Arena::~Arena() = default;

std::size_t Arena::workers() const {
  return state_->workers;
}

void Arena::post(void (*task)(void*), void* argument) {
  has_used_an_arena = true;
  annotate_send(argument);
  state_->arena.enqueue([task, argument] {
    annotate_receive(argument);
    task(argument);
  });
}

void Arena::parallel_for(std::size_t count, FunctionRef<void(std::size_t)> body) {
  if (count < 2 || state_->workers == 0) {
    for (std::size_t index = 0; index < count; ++index) body(index);
    return;
  }
  // Separate channels, so that calls which race with each other are still reported.
  char fork = 0;
  char join = 0;
  const auto run = [&](std::size_t index) {
    annotate_receive(&fork);
    body(index);
    annotate_send(&join);
  };
  has_used_an_arena = true;
  annotate_send(&fork);
  state_->arena.execute(
      [&] { tbb::parallel_for(std::size_t{0}, count, run, tbb::simple_partitioner()); });
  annotate_receive(&join);
}

}  // namespace headrace::detail
