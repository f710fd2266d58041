#pragma once

#include <functional>
#include <string>

#include "commands.h"
#include "headrace/ranks.h"

namespace headrace::cli {

/// A joint call. Rank 0 alone writes to standard error, and throws what any rank has thrown.
void run_on_each_rank(const Ranks& ranks, const std::function<void()>& command);

/// Gives a rank its shard and its share of the cores, and leaves the files to rank 0.
TrainFlags flags_of_rank(TrainFlags flags, const Ranks& ranks);

/// A joint call.
bool on_any_rank(const Ranks& ranks, bool is_so);

/// If `state` is a loader's from another number of ranks, returns it for this stream's global batch
/// size. Standard error is told if that is another.
std::string state_for_ranks(const std::string& state, const DataStream& stream, std::size_t ranks);

}  // namespace headrace::cli
