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

EpochReport train_on(Loader& loader, const EpochOptions& options, detail::TrainingRun& run) {
  run.check_loader(loader);
  // Earlier work is no part of this epoch.
  run.take_tally();
  std::vector<PhaseTime> earlier;
  run.take_times(earlier);
  const detail::BusyConsumer busy(loader);
  const TimedPhases timed(run);
  const detail::Stopwatch time;
  EpochReport report;
  detail::Tally sums;
  const auto add_to_report = [&](const detail::Tally& more) {
    sums += more;
    if (sums.examples > 0) report.loss = sums.loss / sums.examples;
    report.seconds = time.seconds();
    run.take_times(report.phases);
  };
  const auto report_step = [&](std::size_t examples) {
    report.examples += examples;
    ++report.batches;
    add_to_report(run.take_finished_tally());
    if (options.on_batch) options.on_batch(report);
  };
  for (const Batch& batch : loader) {
    report.wait_seconds += busy.latest_wait();
    report_step(run.step(batch));
  }
  while (const auto examples = run.step_without_batch()) report_step(*examples);
  add_to_report(run.take_tally());
  if (report.examples == 0) detail::fail<UsageError>("trainer: there are no examples to train on");
  return report;
}

Evaluation evaluate_on(Loader& loader, detail::TrainingRun& run) {
  run.check_loader(loader);
  const detail::BusyConsumer busy(loader);
  detail::Measurements measurements;
  for (const Batch& batch : loader) run.measure(batch, measurements);
  return run.summarise(measurements);
}

}  // namespace

EpochReport Trainer::train_epoch(Loader& loader, const EpochOptions& options) {
  EpochReport report;
  impl_->jointly([&] { report = train_on(loader, options, *impl_); });
  return report;
}

Evaluation Trainer::evaluate(Loader& loader) {
  Evaluation result;
  impl_->jointly([&] { result = evaluate_on(loader, *impl_); });
  return result;
}

}  // namespace headrace
