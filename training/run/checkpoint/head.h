#pragma once

#include <string>
#include <vector>

#include "training/run/training_run.h"

namespace headrace::detail {

/// The names of the parameters that belong to the outputs, and so mean nothing for other classes.
/// `run` trains `model` on `schema`.
std::vector<std::string> head_of(const Model& model, const Schema& schema, const TrainingRun& run);

}  // namespace headrace::detail
