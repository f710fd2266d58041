#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "headrace/profile.h"
#include "src/profile/loader_facts.h"
#include "src/profile/period.h"

namespace headrace::detail {

/// The change from one period to the next. The caller finds its cause.
ThroughputChange change_between(const Period& before, const Period& after);

/// A sentence with the two rates, in `unit` a second.
std::string change_text(const ThroughputChange& change, std::string_view unit);

/// Says what limits the last period, and what changed from each to the next.
Verdict reach_verdict(const std::deque<Period>& periods, const LoaderFacts& facts);

}  // namespace headrace::detail
