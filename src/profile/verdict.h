#pragma once

#include <deque>

#include "headrace/profile.h"
#include "src/profile/situation.h"
#include "src/profile/stretch.h"

namespace headrace::detail {

/// Says what limits the last stretch, and what changed from each to the next.
Verdict reach_verdict(const std::deque<Stretch>& stretches, const Situation& situation);

}  // namespace headrace::detail
