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
std::unique_ptr<Executor> make_staged(TrainingTask task, const StageOptions& options,
                                      std::size_t threads, const std::shared_ptr<TraceLog>& trace,
                                      bool tf32);

}  // namespace headrace::detail
