#include "src/profile/recorder.h"

#include <algorithm>

#include "src/profile/verdict.h"

namespace headrace::detail {

void Recorder::begin_epoch(std::uint64_t epoch, double now) {
  constexpr std::size_t most_epochs = 10'000;
  const std::lock_guard lock(mutex_);
  if (epochs_.size() == most_epochs) epochs_.pop_front();
  epochs_.push_back({.epoch = epoch});
  epoch_start_ = now;
}

void Recorder::end_epoch(double now) {
  const std::lock_guard lock(mutex_);
  epochs_.back().seconds = now - epoch_start_;
}

bool Recorder::add_batch(const BatchSample& sample) {
  const std::lock_guard lock(mutex_);
  EpochProfile& epoch = epochs_.back();
  epoch.examples += sample.examples;
  ++epoch.batches;
  epoch.seconds = sample.delivered_at - epoch_start_;
  waits_.add(1e3 * sample.wait);
  ready_times_.add(1e3 * sample.ready);
  timeline_.add(Timeline::Entry::of(sample, batches_));
  return changes_.add(sample, batches_++);
}

void Recorder::add_consumer_time(double seconds) {
  const std::lock_guard lock(mutex_);
  consumer_times_.add(1e3 * seconds);
}

void Recorder::add_bad(const BadExample& example) {
  constexpr std::size_t most_listed = 1000;
  const std::lock_guard lock(mutex_);
  ++bad_count_;
  if (bad_.size() < most_listed && std::ranges::count(bad_, example.key, &BadExample::key) == 0) {
    bad_.push_back(example);
  }
}

std::deque<Period> Recorder::periods() const {
  const std::lock_guard lock(mutex_);
  return changes_.periods();
}

Verdict Recorder::verdict(const LoaderFacts& facts) const {
  return reach_verdict(periods(), facts);
}

void Recorder::report(Profile& profile, NameExample name) const {
  std::unique_lock lock(mutex_);
  profile.epochs.assign(epochs_.begin(), epochs_.end());
  profile.batch_wait_ms = waits_.distribution();
  profile.batch_ready_ms = ready_times_.distribution();
  profile.consumer_ms = consumer_times_.distribution();
  profile.bad_count = bad_count_;
  profile.bad = bad_;
  const std::vector<Timeline::Entry> entries = timeline_.entries();
  lock.unlock();
  for (const Timeline::Entry& entry : entries) {
    profile.timeline.emplace_back(entry.batch).slowest = name(entry.slowest);
  }
}

}  // namespace headrace::detail
