#pragma once

#include <utility>

#include "src/profile/trace_log.h"
#include "training/backend/backend.h"
#include "training/backend/cpu/denormals.h"

namespace headrace::detail {

/// Times operations that have finished when they return.
class PhaseClock {
 public:
  /// Puts its lifetime down to a phase.
  class Span {
   public:
    Span(PhaseClock& clock, Phase phase)
        : clock_(clock), phase_(phase), begin_(clock.is_running() ? clock_seconds() : 0) {}
    Span(const Span&) = delete;
    Span& operator=(const Span&) = delete;

    ~Span() {
      if (clock_.is_running()) clock_.add(phase_, {begin_, clock_seconds()}, optimizer_share_);
    }

    /// For work that alternates with the optimizer's too quickly to be timed apart.
    void give_to_optimizer(double share) { optimizer_share_ = share; }

   private:
    PhaseClock& clock_;
    Phase phase_;
    double begin_;
    double optimizer_share_ = 0;
  };

  explicit PhaseClock(std::shared_ptr<TraceLog> trace) : trace_(std::move(trace)) {}

  bool is_running() const { return is_wanted_ || trace_; }
  void set_wanted(bool wanted) { is_wanted_ = wanted; }
  PhaseSeconds take() { return std::exchange(seconds_, {}); }

 private:
  void add(Phase phase, Interval whole, double optimizer_share) {
    const double boundary = whole.end - optimizer_share * whole.seconds();
    add(phase, {whole.begin, boundary});
    if (optimizer_share > 0) add(Phase::optimizer, {boundary, whole.end});
  }

  void add(Phase phase, Interval interval) {
    const auto number = static_cast<std::size_t>(phase);
    seconds_[number] += interval.seconds();
    if (trace_) trace_->add_span("consumer", phase_names[number], interval);
  }

  std::shared_ptr<TraceLog> trace_;
  bool is_wanted_ = false;
  PhaseSeconds seconds_{};
};

/// What each operation holds while it runs.
struct CpuOperation {
  CpuOperation(PhaseClock& clock, Phase phase) : span(clock, phase) {}

  PhaseClock::Span span;
  FlushDenormals flush;
};

}  // namespace headrace::detail
