#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "headrace/profile.h"
#include "src/profile/situation.h"
#include "src/profile/stretch.h"

namespace headrace::detail {

/// Without its cause.
ThroughputChange change_between(const Stretch& before, const Stretch& after);

/// A sentence with the two rates, in `unit` a second.
std::string change_text(const ThroughputChange& change, std::string_view unit);

/// Says what limits the last stretch, and what changed from each to the next.
Verdict reach_verdict(const std::deque<Stretch>& stretches, const Situation& situation);

}  // namespace headrace::detail
