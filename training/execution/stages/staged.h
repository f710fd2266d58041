#pragma once

#include <cstddef>
#include <memory>

#include "headrace/stages.h"
#include "training/execution/executor.h"

namespace headrace::detail {

class TraceLog;

/// Whether any option is set.
bool asks_for_stages(const StageOptions& options);

/// Runs a task in pipeline stages. Its CPU stages share `threads`, and have one each at least.
///
/// A step has two rounds. All stages first take the actions that `list_actions` gives them. Once
/// the loss is known to be finite and the gradients' norm is summed, they all update.
std::unique_ptr<Executor> make_staged(TrainingTask task, const StageOptions& options,
                                      std::size_t threads, const std::shared_ptr<TraceLog>& trace,
                                      bool tf32);

}  // namespace headrace::detail
