#include "src/system/threads/lanes.h"

#include <exception>
#include <utility>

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

void ThreadLanes::close() {
  std::unique_lock lock(mutex_);
  closing_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return coming_ == 0; });
  std::list<std::thread> threads = std::exchange(threads_, {});
  lock.unlock();
  for (std::thread& thread : threads) thread.join();
}

void ThreadLanes::start() {
  std::unique_lock lock(mutex_);
  if (closing_) return;
  const std::size_t threads = threads_.size() + coming_;
  ++requested_;
  if (requested_ + running_ > threads && threads < most_threads_) return add_thread(lock);
  lock.unlock();
  changed_.notify_one();
}

void ThreadLanes::add_thread(std::unique_lock<std::mutex>& lock) {
  ++coming_;
  lock.unlock();
  std::list<std::thread> added;
  std::exception_ptr failure;
  try {
    added.emplace_back([this] { serve(); });
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  lock.lock();
  --coming_;
  threads_.splice(threads_.end(), added);
  if (closing_) return changed_.notify_all();
  // If there is another thread, the lane waits its turn.
  if (threads_.empty() && coming_ == 0) std::rethrow_exception(failure);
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

void ArenaLanes::close() {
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
