#pragma once

#include <deque>
#include <mutex>

#include "headrace/profile.h"
#include "src/profile/histogram.h"
#include "src/profile/stopwatch.h"

namespace headrace::detail {

/// Keeps the consumer's side of a profile. The consumer writes it, and any thread may report it.
class Recorder {
 public:
  void begin_epoch(std::uint64_t epoch);
  void add_batch(std::size_t examples, double wait_seconds);
  void end_epoch();

  void report(Profile& profile) const;

 private:
  mutable std::mutex mutex_;
  std::deque<EpochProfile> epochs_;
  Stopwatch epoch_time_;
  Histogram waits_;
};

}  // namespace headrace::detail
