#pragma once

#include <memory>
#include <optional>

#include "headrace/loader.h"
#include "src/loader/scheduler.h"
#include "src/profile/recorder.h"
#include "src/profile/trace_log.h"

namespace headrace::detail {

/// Times the consumer's calls, tells its callbacks and its trace, and puts profiles together. The
/// consumer's thread calls it, and any thread `profile`.
class Observer {
 public:
  Observer(const Scheduler& scheduler, const LoaderOptions& options);

  void begin_epoch(std::uint64_t epoch);

  /// The consumer has done with its batch, if it had one, and wants another.
  void begin_wait();

  /// `sample` has the scheduler's figures, and gets the rest. Throws what a callback does.
  void end_wait(BatchSample& sample);

  /// Throws what the callback does.
  void note_bad(const std::vector<BadExample>& examples);

  /// Follows `begin_wait` when there is no other batch.
  void end_epoch();

  Profile profile() const;

 private:
  SlowExample name(const TimedExample& example) const;
  Verdict verdict() const;
  void trace_delivery(const BatchSample& sample, double now) const;

  const Scheduler& scheduler_;
  const LoaderOptions options_;
  const std::shared_ptr<TraceLog> trace_;
  const double start_ = clock_seconds();
  Recorder recorder_;
  double asked_at_ = 0;
  /// While the consumer has a batch.
  std::optional<double> delivered_at_;
  double consumer_seconds_ = 0;
};

}  // namespace headrace::detail
