#pragma once

#include "src/plan/costs.h"
#include "src/system/machine/stopwatch.h"

namespace headrace::detail {

/// Divides a worker's time among the stages, with one reading of the clock at each boundary. For
/// one thread at a time.
class StageTimer {
 public:
  /// Until `end_task`, laps go to `costs`.
  void begin_task(Costs& costs, std::size_t stages) {
    costs_ = &costs;
    costs.stage_seconds.assign(stages, 0);
  }

  /// An example that is not timed costs no reading. `read_seconds` is its time in the read pool.
  void begin_example(std::size_t index, bool is_timed, double read_seconds) {
    example_ = {index, read_seconds, read_stage};
    longest_lap_ = read_seconds;
    is_timed_ = is_timed;
    if (is_timed) latest_ = clock_seconds();
  }

  /// Gives the time since the last boundary to a stage.
  void charge(std::size_t stage) {
    if (!is_timed_) return;
    const double now = clock_seconds();
    const double lap = now - latest_;
    latest_ = now;
    costs_->stage_seconds[stage] += lap;
    example_.seconds += lap;
    if (lap <= longest_lap_) return;
    longest_lap_ = lap;
    example_.stage = stage;
  }

  void count_pixels(std::uint64_t decoded, std::uint64_t stored) {
    costs_->pixels_decoded += decoded;
    costs_->pixels_stored += stored;
  }

  const TimedExample& example() const { return example_; }

  /// Stretches the laps to fill the task's time, which covers the examples that were not timed.
  void end_task(double seconds) {
    const double timed = costs_->busy_seconds();
    if (timed <= 0) {
      costs_->stage_seconds[read_stage] = seconds;
      return;
    }
    for (double& stage : costs_->stage_seconds) stage *= seconds / timed;
  }

 private:
  Costs* costs_ = nullptr;
  bool is_timed_ = false;
  double latest_ = 0;
  double longest_lap_ = 0;
  TimedExample example_;
};

}  // namespace headrace::detail
