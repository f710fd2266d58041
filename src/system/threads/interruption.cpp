#include "src/system/threads/interruption.h"

#include <chrono>
#include <utility>

#include "headrace/interruption.h"
#include "src/base/core/current.h"
#include "src/base/core/fail.h"

namespace headrace {
namespace detail {

class Interrupter {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Interrupter(std::function<void()> check) : check_(std::move(check)) {}

  Clock::time_point due() const { return due_; }

  void check_if_due() {
    if (Clock::now() < due_) return;
    check_();
    due_ = Clock::now() + interval;
  }

 private:
  static constexpr std::chrono::milliseconds interval{100};

  std::function<void()> check_;
  Current<Interrupter> current_{*this};
  Clock::time_point due_ = Clock::now() + interval;
};

void check_for_interruption() {
  if (Interrupter* interrupter = Current<Interrupter>::get()) interrupter->check_if_due();
}

void wait_interruptibly(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                        FunctionRef<bool()> is_ready) {
  Interrupter* interrupter = Current<Interrupter>::get();
  if (interrupter == nullptr) return changed.wait(lock, is_ready);
  while (!changed.wait_until(lock, interrupter->due(), is_ready)) {
    lock.unlock();
    try {
      interrupter->check_if_due();
    } catch (...) {
      lock.lock();
      throw;
    }
    lock.lock();
  }
}

}  // namespace detail

InterruptionCheck::InterruptionCheck(std::function<void()> check)
    : impl_(check ? std::make_unique<detail::Interrupter>(std::move(check)) : nullptr) {
  if (impl_ == nullptr) detail::fail<UsageError>("interruption check: the function is empty");
}

InterruptionCheck::~InterruptionCheck() = default;

}  // namespace headrace
