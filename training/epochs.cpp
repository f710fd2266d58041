// The parts of `Trainer` that consume a loader.

#include "headrace/trainer.h"
#include "src/core/fail.h"
#include "src/loader/busy_consumer.h"
#include "src/profile/stopwatch.h"
#include "training/training_run.h"

namespace headrace {
namespace {

/// Only an epoch reports its phases, and reading the clock would slow the smallest steps down.
class TimedPhases {
 public:
  explicit TimedPhases(detail::TrainingRun& run) : run_(run) { run_.keep_times(true); }
  TimedPhases(const TimedPhases&) = delete;
  TimedPhases& operator=(const TimedPhases&) = delete;
  ~TimedPhases() { run_.keep_times(false); }

 private:
  detail::TrainingRun& run_;
};

}  // namespace

EpochReport Trainer::train_epoch(Loader& loader, const EpochOptions& options) {
  impl_->check_same(loader.stream().schema());
  // Earlier work is no part of this epoch.
  impl_->take_tally();
  std::vector<PhaseTime> earlier;
  impl_->take_times(earlier);
  const detail::BusyConsumer busy(loader);
  const TimedPhases timed(*impl_);
  const detail::Stopwatch time;
  EpochReport report;
  detail::Tally sums;
  const auto add_to_report = [&](const detail::Tally& more) {
    sums += more;
    if (sums.examples > 0) report.loss = sums.loss / sums.examples;
    report.seconds = time.seconds();
    impl_->take_times(report.phases);
  };
  for (const Batch& batch : loader) {
    report.wait_seconds += busy.latest_wait();
    impl_->step(batch);
    report.examples += batch.size();
    ++report.batches;
    add_to_report(impl_->take_finished_tally());
    if (options.on_batch) options.on_batch(report);
  }
  add_to_report(impl_->take_tally());
  if (report.examples == 0) detail::fail<UsageError>("trainer: there are no examples to train on");
  return report;
}

Evaluation Trainer::evaluate(Loader& loader) {
  impl_->check_same(loader.stream().schema());
  const detail::BusyConsumer busy(loader);
  detail::Measurements measurements;
  for (const Batch& batch : loader) impl_->measure(batch, measurements);
  return detail::summarise(measurements);
}

}  // namespace headrace
