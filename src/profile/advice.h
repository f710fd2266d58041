#pragma once

#include <string>

#include "src/profile/blame.h"
#include "src/profile/loader_facts.h"

namespace headrace::detail {

/// The next things to try, as a sentence or two. It offers only what would help this data.
std::string advise(const Blame& blame, const BatchSums& sums, const LoaderFacts& facts);

}  // namespace headrace::detail
