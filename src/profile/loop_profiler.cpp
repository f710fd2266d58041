#include "headrace/loop_profiler.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "src/base/core/fail.h"
#include "src/profile/outside_verdict.h"
#include "src/profile/recorder.h"

namespace headrace {
namespace detail {

struct WatchedLoop {
  explicit WatchedLoop(LoopProfilerOptions given)
      : options(std::move(given)),
        recorder(std::max<std::size_t>(options.workers, 1), Viewpoint::outside) {}

  /// From the start of the first epoch.
  double elapsed(double now) const {
    if (!start) fail<UsageError>("loop profiler: no epoch has begun; call begin_epoch first");
    return now - *start;
  }

  LoopProfilerOptions options;
  Recorder recorder;
  LoopTotals totals;
  std::optional<double> start;
  std::uint64_t epochs = 0;
  bool has_had_batch = false;
  /// With the latest batch.
  double consumer_seconds = 0;
  /// For the end of the latest epoch, which counts towards the start of the next.
  double end_wait = 0;
};

namespace {

double checked_duration(double seconds) {
  if (std::isfinite(seconds) && seconds >= 0) return seconds;
  fail<UsageError>("loop profiler: expected a time of 0 seconds or more, got {}", seconds);
}

}  // namespace
}  // namespace detail

LoopProfiler::LoopProfiler(const LoopProfilerOptions& options)
    : impl_(std::make_shared<detail::WatchedLoop>(options)) {}

void LoopProfiler::begin_epoch(double now) {
  detail::WatchedLoop& loop = *impl_;
  if (!loop.start) loop.start = now;
  loop.has_had_batch = false;
  loop.recorder.begin_epoch(loop.epochs++, loop.elapsed(now));
}

bool LoopProfiler::add_batch(double now, double wait, std::size_t examples) {
  detail::WatchedLoop& loop = *impl_;
  const detail::BatchSample sample{.epoch = loop.epochs - 1,
                                   .examples = examples,
                                   .delivered_at = loop.elapsed(now),
                                   .wait = detail::checked_duration(wait),
                                   .consumer = loop.consumer_seconds,
                                   .is_cold_start = !std::exchange(loop.has_had_batch, true)};
  if (sample.is_cold_start) {
    const double start = wait + std::exchange(loop.end_wait, 0);
    loop.totals.starts.add({.wait = start}, start);
  } else {
    loop.totals.later_waits += wait;
  }
  loop.totals.counts_examples |= examples != 1;
  return loop.recorder.add_batch(sample);
}

void LoopProfiler::add_consumer_time(double seconds) {
  impl_->consumer_seconds = detail::checked_duration(seconds);
  impl_->totals.consumer += seconds;
  impl_->recorder.add_consumer_time(seconds);
}

void LoopProfiler::end_epoch(double now, double wait) {
  impl_->recorder.end_epoch(impl_->elapsed(now));
  impl_->end_wait = detail::checked_duration(wait);
}

Profile LoopProfiler::profile() const {
  const detail::WatchedLoop& loop = *impl_;
  Profile profile{
      .verdict = detail::reach_outside_verdict(loop.recorder.periods(), loop.totals, loop.options),
      .workers = loop.options.workers,
      .is_from_outside = true};
  loop.recorder.report(profile, [](const detail::TimedExample&) { return SlowExample(); });
  profile.batch_ready_ms = {};
  profile.stages = {
      {"consumer", profile.consumer_ms.total / 1e3, profile.batch_wait_ms.total / 1e3}};
  return profile;
}

}  // namespace headrace
