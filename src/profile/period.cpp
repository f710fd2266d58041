#include "src/profile/period.h"

#include <algorithm>

namespace headrace::detail {

void BatchSums::add(const BatchSample& sample, double batch_pace) {
  ++batches;
  examples += sample.examples;
  wait += sample.wait;
  consumer += sample.consumer;
  pace += batch_pace;
  costs += sample.costs;
}

BatchSums& BatchSums::operator+=(const BatchSums& more) {
  batches += more.batches;
  examples += more.examples;
  wait += more.wait;
  consumer += more.consumer;
  pace += more.pace;
  costs += more.costs;
  return *this;
}

void Period::add(const BatchSample& sample, double batch_pace) {
  if (slowest_.batches > 0 && batch_pace <= slowest_.pace) {
    rest_.add(sample, batch_pace);
    runner_up_ = std::max(runner_up_, batch_pace);
    return;
  }
  BatchSums batch;
  batch.add(sample, batch_pace);
  add_rival(batch);
}

void Period::add(const Period& next) {
  rest_ += next.rest_;
  runner_up_ = std::max(runner_up_, next.runner_up_);
  add_rival(next.slowest_);
}

void Period::add_rival(const BatchSums& batch) {
  const bool is_slowest = slowest_.batches == 0 || batch.pace > slowest_.pace;
  const BatchSums& loser = is_slowest ? slowest_ : batch;
  rest_ += loser;
  runner_up_ = std::max(runner_up_, loser.pace);
  if (is_slowest) slowest_ = batch;
}

}  // namespace headrace::detail
