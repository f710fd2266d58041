#pragma once

// FUSE, NFS and overlayfs cannot say whether a call would wait, and asking them anything may itself
// take a round trip. So calls are timed, and recent ones stand for the next.

#include <atomic>
#include <cstdint>

namespace headrace::detail {

/// Times one call. For one thread.
class CallTimer {
 public:
  struct Result {
    double seconds = 0;
    /// Whether it was held up, rather than busy copying or put off its core by another thread.
    bool has_waited = false;
  };

  /// How often a thread has left its core, by choice and not.
  struct Switches {
    long sleeps = 0;
    long preemptions = 0;
    double counted_at = 0;
  };

  /// Timers share a recent count of their thread's sleeps. Call this after any other sleep.
  static void forget_sleeps();

  CallTimer();

  /// A quick call costs no system call here.
  Result stop() const;

 private:
  double start_;
  Switches before_;
};

/// Whether some kind of call has lately been quick. After a wait, calls must spend as long being
/// quick as it took before they are trusted again, so a worker loses little to storage that waits
/// only now and then. Any threads may use it.
class Promptness {
 public:
  bool is_proven() const { return debt_nanoseconds_.load(std::memory_order_relaxed) <= 0; }

  void note(const CallTimer::Result& call);

 private:
  /// Nothing is trusted before a few calls have been quick.
  std::atomic<std::int64_t> debt_nanoseconds_ = 50'000;
};

}  // namespace headrace::detail
