// The parts of `Trainer` that consume a loader.

#include <chrono>

#include "headrace/trainer.h"
#include "src/core/fail.h"
#include "training/training_run.h"

namespace headrace {

EpochReport Trainer::train_epoch(Loader& loader, const EpochOptions& options) {
  using Clock = std::chrono::steady_clock;
  impl_->task().check_same(loader.stream().schema());
  impl_->take_tally();  // Earlier steps are no part of this epoch.
  const Clock::time_point start = Clock::now();
  EpochReport report;
  detail::Tally sums;
  const auto add_to_report = [&](const detail::Tally& more) {
    sums += more;
    if (sums.examples > 0) report.loss = sums.loss / sums.examples;
    report.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  };
  for (const Batch& batch : loader) {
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
  impl_->task().check_same(loader.stream().schema());
  detail::Measurements measurements;
  for (const Batch& batch : loader) impl_->measure(batch, measurements);
  return detail::summarise(measurements);
}

}  // namespace headrace
