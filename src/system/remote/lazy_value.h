#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include <unistd.h>

#include "src/system/threads/cancellation.h"
#include "src/system/threads/fork_lock.h"

namespace headrace::detail {

/// Guards the little that a remote storage remembers. It is never held during a wait.
using RemoteLock = ForkLock<struct RemoteState>;

/// A value that takes long to make, such as credentials. One thread makes it while the others wait.
/// Unlike with a mutex, they can be cancelled, and the child of a fork does not wait for a thread
/// that it lacks.
template <typename Value>
class LazyValue {
 public:
  using Pointer = std::shared_ptr<const Value>;

  /// Null until one is made.
  Pointer peek() const {
    const std::lock_guard lock(RemoteLock::mutex());
    return value_;
  }

  /// Replaces `old` by what `make` returns, unless another thread replaces it first.
  template <typename Make>
  Pointer replace(const Pointer& old, const Make& make) {
    while (true) {
      if (Pointer made = try_replace(old, make); made != old) return made;
      sleep_for_seconds(0.005);
    }
  }

  /// Works as `replace` does, but returns `old` rather than wait for another thread.
  template <typename Make>
  Pointer try_replace(const Pointer& old, const Make& make) {
    if (Pointer current = peek(); current != old) return current;
    if (maker_.exchange(getpid()) == getpid()) return old;
    const std::unique_ptr<std::atomic<pid_t>, Release> release(&maker_);
    if (Pointer current = peek(); current != old) return current;
    const Pointer made = make();
    const std::lock_guard lock(RemoteLock::mutex());
    return value_ = made;
  }

  template <typename Make>
  Pointer get(const Make& make) {
    return replace(nullptr, make);
  }

 private:
  struct Release {
    void operator()(std::atomic<pid_t>* maker) const { *maker = 0; }
  };

  Pointer value_;
  /// The process in which a thread is making the value.
  std::atomic<pid_t> maker_ = 0;
};

}  // namespace headrace::detail
