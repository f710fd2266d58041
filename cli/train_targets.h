#pragma once

#include <optional>
#include <string>

#include "commands.h"

namespace headrace::cli {

/// What the loss says of the targets, if there is a loss and no task.
std::optional<TableTask> task_of_loss(const TrainFlags& flags);

/// The task to open the data with again, where none was given and its targets do not suit the loss
/// as they are: one-hot rows are classes, and so on. Where they have two readings, a `DataError`.
std::optional<TableTask> task_for_training(const Dataset& dataset, const TrainFlags& flags);

/// A `DataError` that names the target, unless a model can learn it.
void expect_targets(const Dataset& dataset, const DataFlags& flags);

}  // namespace headrace::cli
