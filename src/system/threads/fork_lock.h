#pragma once

#include <memory>
#include <mutex>

#include <pthread.h>

namespace headrace::detail {

/// A lock for state that the whole process shares, one for each `Tag`. `fork` waits until no other
/// thread holds it, so that a child finds it free and the state whole.
template <typename Tag>
class ForkLock {
 public:
  static std::recursive_mutex& mutex() {
    // Not a function's static variable: a child would wait for ever for one that was half made.
    pthread_once(&registration, [] {
      pthread_atfork([] { lock.lock(); }, [] { lock.unlock(); }, [] { std::construct_at(&lock); });
    });
    return lock;
  }

 private:
  static inline pthread_once_t registration = PTHREAD_ONCE_INIT;
  /// Made anew in a child, whose thread does not count as the one that locked it.
  static inline std::recursive_mutex lock;
};

}  // namespace headrace::detail
