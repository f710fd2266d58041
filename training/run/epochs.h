#pragma once

#include "training/run/training_run.h"

namespace headrace::detail {

/// What stands behind `Trainer`'s calls that consume a loader. Both belong inside `run.jointly`.
EpochReport train_on(Loader& loader, const EpochOptions& options, TrainingRun& run);
Evaluation evaluate_on(Loader& loader, TrainingRun& run);

}  // namespace headrace::detail
