#pragma once

#include <functional>
#include <memory>

namespace headrace {

namespace detail {
class Interrupter;
}  // namespace detail

/// Lets a host program, such as an interpreter that owes its user a Ctrl-C, break off long calls.
///
/// While it lives, its thread calls `check` about ten times a second as it takes batches from a
/// loader or waits on a queue: also inside a trainer's epoch, `pack`, `inspect` and `fit`. What
/// `check` throws ends that call. An iterator can then be advanced again, and loses no batch.
/// Keep it on the stack; only a thread's latest is called.
class InterruptionCheck {
 public:
  explicit InterruptionCheck(std::function<void()> check);
  ~InterruptionCheck();

 private:
  const std::unique_ptr<detail::Interrupter> impl_;
};

}  // namespace headrace
