#pragma once

#include <functional>

#include "commands.h"
#include "headrace/ranks.h"

namespace headrace::cli {

/// A joint call. Rank 0 alone writes to standard error, and throws what any rank has thrown.
void run_on_each_rank(const Ranks& ranks, const std::function<void()>& command);

/// Gives a rank its share of the cores, and leaves the files to rank 0.
TrainFlags flags_of_rank(TrainFlags flags, const Ranks& ranks);

}  // namespace headrace::cli
