#pragma once

#include <deque>
#include <mutex>

#include "headrace/profile.h"
#include "src/base/core/function_ref.h"
#include "src/profile/change_detector.h"
#include "src/profile/histogram.h"
#include "src/profile/loader_facts.h"
#include "src/profile/timeline.h"

namespace headrace::detail {

using NameExample = FunctionRef<SlowExample(const TimedExample&)>;

/// Keeps the consumer's side of a profile, in constant memory. It reads no clock: times are in
/// seconds from the loader's start. The consumer writes it, and any thread may report it.
class Recorder {
 public:
  explicit Recorder(std::size_t workers, Viewpoint viewpoint = Viewpoint::inside)
      : changes_(workers, viewpoint) {}

  void begin_epoch(std::uint64_t epoch, double now);
  void end_epoch(double now);

  /// True if this batch confirms a collapse.
  bool add_batch(const BatchSample& sample);
  void add_consumer_time(double seconds);
  void add_bad(const BadExample& example);

  /// Only for the consumer's thread.
  std::uint64_t batches() const { return batches_; }

  std::deque<Period> periods() const;
  Verdict verdict(const LoaderFacts& facts) const;

  /// Fills in the epochs, the distributions, the timeline and the bad examples.
  void report(Profile& profile, NameExample name) const;

 private:
  mutable std::mutex mutex_;
  std::deque<EpochProfile> epochs_;
  double epoch_start_ = 0;
  std::uint64_t batches_ = 0;
  Histogram waits_;
  Histogram ready_times_;
  Histogram consumer_times_;
  Timeline timeline_;
  ChangeDetector changes_;
  std::size_t bad_count_ = 0;
  std::vector<BadExample> bad_;
};

}  // namespace headrace::detail
