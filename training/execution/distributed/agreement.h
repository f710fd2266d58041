#pragma once

#include <cstdint>

#include "headrace/loader.h"
#include "headrace/schedules.h"
#include "training/execution/distributed/rank_group.h"
#include "training/execution/executor.h"

// What ranks settle around their steps. All but the first are joint calls.

namespace headrace::detail {

/// Tells apart the tasks whose steps differ.
std::uint64_t hash_of(const TrainingTask& task, const LearningRateSchedule& schedule);

/// Whether any rank's weights or optimizer state `is_new`. Tasks that differ are a `UsageError`.
bool agree_on_task(RankGroup& ranks, std::uint64_t task_hash, bool is_new);

/// Replaces the values by those of rank 0, whose back end may keep them in another way.
void copy_from_first_rank(RankGroup& ranks, const WeightArray& array);

/// Throws a `UsageError` unless the loaders' next epochs are the ranks' shards of one, or else each
/// rank's own.
void agree_on_shards(RankGroup& ranks, Loader& loader);

}  // namespace headrace::detail
