#pragma once

// A wait for storage ends early in two ways. On a loader's threads, the `Current` stop token is
// signalled. On the user's own thread, its `InterruptionCheck` throws.

#include <stop_token>

#include "src/base/core/current.h"

namespace headrace::detail {

/// While it lives, `current_stop_token` gives its token on this thread.
using CurrentStop = Current<const std::stop_token>;

/// Throws `Cancelled`, or what the interruption throws. A wait calls it ten times a second or more,
/// with no lock held.
void check_for_cancellation();

/// Sleeps, unless it is cancelled.
void sleep_for_seconds(double seconds);

}  // namespace headrace::detail
