#pragma once

#include <chrono>

namespace headrace::detail {

/// A reading of the steady clock. As a double it keeps nanoseconds for a hundred days from boot,
/// and microseconds for ever.
inline double clock_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Between two readings of `clock_seconds`.
struct Interval {
  double begin = 0;
  double end = 0;

  double seconds() const { return end - begin; }
};

/// Runs from when it is made.
class Stopwatch {
 public:
  Interval interval() const { return {start_, clock_seconds()}; }
  double seconds() const { return interval().seconds(); }

 private:
  double start_ = clock_seconds();
};

}  // namespace headrace::detail
