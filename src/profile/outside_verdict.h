#pragma once

#include <deque>

#include "headrace/loop_profiler.h"
#include "src/profile/period.h"

namespace headrace::detail {

/// What a loop's periods leave out, and a verdict from outside needs.
struct LoopTotals {
  /// An entry for each epoch: the wait for its first batch, with that for the end of the one
  /// before.
  Period starts{};
  /// The waits for all other batches.
  double later_waits = 0;
  double consumer = 0;
  /// Whether any batch had other than one example.
  bool counts_examples = false;
};

/// Says only what the consumer can see: whether it waits, when, and since when.
Verdict reach_outside_verdict(const std::deque<Period>& periods, const LoopTotals& totals,
                              const LoopProfilerOptions& loader);

}  // namespace headrace::detail
