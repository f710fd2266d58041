#pragma once

#include <utility>

#include "src/profile/trace_log.h"
#include "training/backend.h"

namespace headrace::detail {

/// Times operations that have finished when they return.
class PhaseClock {
 public:
  explicit PhaseClock(std::shared_ptr<TraceLog> trace) : trace_(std::move(trace)) {}

  /// Puts the time since `time` began down to a phase.
  void add(Phase phase, const Stopwatch& time) { add(phase, time.interval()); }

  /// For work that alternates between two phases too quickly to be timed apart.
  void add(Phase first, Phase second, double second_share, const Stopwatch& time) {
    const Interval whole = time.interval();
    const double boundary = whole.end - second_share * whole.seconds();
    add(first, {whole.begin, boundary});
    add(second, {boundary, whole.end});
  }

  PhaseSeconds take() { return std::exchange(seconds_, {}); }

 private:
  void add(Phase phase, Interval interval) {
    const auto number = static_cast<std::size_t>(phase);
    seconds_[number] += interval.seconds();
    if (trace_) trace_->add_span("consumer", phase_names[number], interval);
  }

  std::shared_ptr<TraceLog> trace_;
  PhaseSeconds seconds_{};
};

}  // namespace headrace::detail
