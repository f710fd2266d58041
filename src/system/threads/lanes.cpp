#include "src/system/threads/lanes.h"

#include <system_error>

#include <pthread.h>
#include <sched.h>

#include "src/system/threads/leak_check.h"

namespace headrace::detail {
namespace {

/// Taking a batch wakes these threads. Under the usual policy they would then take the consumer's
/// core for a time slice, with its batch ready. Their share of the processor stays the same.
void stop_preempting_on_waking() {
  const sched_param none{};
  if (sched_getscheduler(0) == SCHED_OTHER) sched_setscheduler(0, SCHED_BATCH, &none);
}

}  // namespace

ThreadLanes::ThreadLanes(const char* name, std::size_t most_threads, std::function<void()> run)
    : name_(name), most_threads_(most_threads), run_(std::move(run)) {}

ThreadLanes::~ThreadLanes() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadLanes::start() {
  {
    const std::lock_guard lock(mutex_);
    if (requested_ + running_ >= threads_.size() && threads_.size() < most_threads_) {
      try {
        threads_.emplace_back([this] { serve(); });
      } catch (const std::system_error&) {
        if (threads_.empty()) throw;  // Otherwise the lane waits its turn.
      }
    }
    ++requested_;
  }
  changed_.notify_one();
}

void ThreadLanes::serve() {
  pthread_setname_np(pthread_self(), name_);
  stop_preempting_on_waking();
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || requested_ > 0; });
    if (closing_) return;
    --requested_;
    ++running_;
    lock.unlock();
    run_();
    lock.lock();
    --running_;
  }
}

/// Outlives the lanes' owner, for the sake of those that start late.
struct ArenaLanes::Gate {
  std::function<void()> run;
  std::mutex mutex;
  std::condition_variable left;
  std::size_t inside = 0;
  bool closed = false;

  void pass() {
    std::unique_lock lock(mutex);
    if (closed) return;
    ++inside;
    lock.unlock();
    run();
    lock.lock();
    if (--inside == 0 && closed) left.notify_all();
  }
};

ArenaLanes::ArenaLanes(std::size_t most_workers, std::function<void()> run)
    : gate_(std::make_shared<Gate>()), arena_(most_workers, Arena::Priority::normal) {
  gate_->run = std::move(run);
}

ArenaLanes::~ArenaLanes() {
  std::unique_lock lock(gate_->mutex);
  gate_->closed = true;
  gate_->left.wait(lock, [&] { return gate_->inside == 0; });
}

void ArenaLanes::start() {
  using Ticket = std::shared_ptr<Gate>;
  const auto enter = [](void* erased) {
    const std::unique_ptr<Ticket> ticket(static_cast<Ticket*>(erased));
    (*ticket)->pass();
  };
  arena_.post(enter, owned_by_task(new Ticket(gate_)));
}

}  // namespace headrace::detail
