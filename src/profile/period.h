#pragma once

#include <algorithm>
#include <cstdint>

#include "src/plan/costs.h"

namespace headrace::detail {

/// Sums over some batches. Times are in seconds.
struct BatchSums {
  std::uint64_t batches = 0;
  std::uint64_t examples = 0;
  double wait = 0;
  double consumer = 0;
  /// What the batches would have taken had none been ready ahead: for each, the longer of the
  /// consumer's time and the workers'. Unlike the waits, it shows a change where it begins.
  double pace = 0;
  Costs costs{};

  void add(const BatchSample& sample, double batch_pace);
  BatchSums& operator+=(const BatchSums& more);

  double mean_pace() const { return batches == 0 ? 0 : pace / static_cast<double>(batches); }
  double per_example(double amount) const { return amount / std::max<double>(examples, 1); }

  /// The share of the consumer's time that it spent waiting.
  double wait_share() const { return wait > 0 ? wait / (wait + consumer) : 0; }
};

/// Neighbouring batches. The slowest is held apart, so that one hiccup decides nothing.
class Period {
 public:
  explicit Period(std::uint64_t first_batch = 0) : first_batch_(first_batch) {}

  void add(const BatchSample& sample, double batch_pace);
  void add(const Period& next);

  std::uint64_t first_batch() const { return first_batch_; }
  std::uint64_t batches() const { return rest_.batches + slowest_.batches; }
  double pace() const { return rest_.pace + slowest_.pace; }

  /// All but the slowest batch, unless that is the only one.
  const BatchSums& usual() const { return rest_.batches > 0 ? rest_ : slowest_; }

  /// The slowest pace in `usual`.
  double usual_peak() const { return runner_up_; }

 private:
  void add_rival(const BatchSums& batch);

  std::uint64_t first_batch_;
  BatchSums rest_;
  BatchSums slowest_;
  double runner_up_ = 0;
};

}  // namespace headrace::detail
