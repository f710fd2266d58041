#pragma once

#include "commands.h"
#include "headrace/run.h"

namespace headrace::cli {

/// Opens the split to train on, and tells standard error what opening understood. `options` get the
/// subset and the validation data that the flags ask for.
Dataset open_train_data(const TrainFlags& flags, RunOptions& options);

}  // namespace headrace::cli
