#include "src/profile/recorder.h"

namespace headrace::detail {

void Recorder::begin_epoch(std::uint64_t epoch) {
  constexpr std::size_t most_epochs = 10'000;
  const std::lock_guard lock(mutex_);
  if (epochs_.size() == most_epochs) epochs_.pop_front();
  epochs_.push_back({.epoch = epoch});
  epoch_time_ = {};
}

void Recorder::add_batch(std::size_t examples, double wait_seconds) {
  const std::lock_guard lock(mutex_);
  EpochProfile& epoch = epochs_.back();
  epoch.examples += examples;
  ++epoch.batches;
  epoch.seconds = epoch_time_.seconds();
  waits_.add(1e3 * wait_seconds);
}

void Recorder::end_epoch() {
  const std::lock_guard lock(mutex_);
  epochs_.back().seconds = epoch_time_.seconds();
}

void Recorder::report(Profile& profile) const {
  const std::lock_guard lock(mutex_);
  profile.epochs.assign(epochs_.begin(), epochs_.end());
  profile.batch_wait_ms = waits_.percentiles();
}

}  // namespace headrace::detail
