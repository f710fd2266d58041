#pragma once

#include "headrace/profile.h"
#include "src/profile/period.h"

namespace headrace::detail {

/// A consumer that waits for less of its time than this is served well enough.
constexpr double tolerable_wait_share = 0.1;

/// What holds some batches up.
struct Blame {
  Cause cause = Cause::unknown;
  /// The loader's stage that matters most, whatever the cause.
  std::size_t stage = read_stage;
};

/// What sets the pace of these batches.
Blame blame_for_pace(const BatchSums& sums);

/// What makes the `slow` batches slower than the `fast` ones.
Blame blame_for_difference(const BatchSums& slow, const BatchSums& fast, std::size_t workers);

}  // namespace headrace::detail
