#include "training/run/epochs.h"

#include "src/base/core/fail.h"
#include "src/loader/busy_consumer.h"
#include "src/system/machine/stopwatch.h"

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

[[noreturn]] void fail_without_examples(const Loader& loader, std::string_view verb) {
  const std::vector<BadExample> bad = loader.profile().bad;
  if (bad.empty()) detail::fail<UsageError>("trainer: there are no examples to {} on", verb);
  detail::fail<DataError>("trainer: there are no examples to {} on but bad ones, such as {}: {}",
                          verb, bad[0].key, bad[0].error);
}

}  // namespace

EpochReport detail::train_on(Loader& loader, const EpochOptions& options, TrainingRun& run) {
  run.check_loader(loader);
  // Earlier work is no part of this epoch.
  run.take_tally();
  std::vector<PhaseTime> earlier;
  run.take_times(earlier);
  const TimedPhases timed(run);
  const Stopwatch time;
  BusyConsumer loop(loader, run.byte_sources(), run.batch_memory());
  EpochReport report;
  Tally sums;
  const auto add_to_report = [&](const Tally& more) {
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
  while (const std::optional<Batch> batch = loop.next()) {
    report.wait_seconds += loop.latest_wait();
    report_step(run.step(*batch, loop.tables()));
  }
  while (const auto examples = run.step_without_batch()) report_step(*examples);
  add_to_report(run.take_tally());
  if (report.examples == 0) fail_without_examples(loader, "train");
  return report;
}

Evaluation detail::evaluate_on(Loader& loader, TrainingRun& run) {
  run.check_loader(loader);
  BusyConsumer loop(loader, run.byte_sources(), run.batch_memory());
  Measurements measurements;
  while (const std::optional<Batch> batch = loop.next()) {
    run.measure(*batch, measurements, loop.tables());
  }
  Evaluation result = run.summarise(measurements, target_scale(loader.stream().pipeline()));
  if (result.examples == 0) fail_without_examples(loader, "evaluate");
  return result;
}

EpochReport Trainer::train_epoch(Loader& loader, const EpochOptions& options) {
  EpochReport report;
  impl_->jointly([&] { report = detail::train_on(loader, options, *impl_); });
  return report;
}

Evaluation Trainer::evaluate(Loader& loader) {
  Evaluation result;
  impl_->jointly([&] { result = detail::evaluate_on(loader, *impl_); });
  return result;
}

}  // namespace headrace
