#pragma once

#include "headrace/stages.h"
#include "training/model/plan.h"

namespace headrace::detail {

/// Gives each node its stage, and the output the last one. Options that do not fit the plan, or
/// leave a stage with nothing to do, are a `UsageError`.
void place_on_stages(const StageOptions& options, NetworkPlan& plan);

}  // namespace headrace::detail
