#pragma once

#include <vector>

#include "headrace/trainer.h"
#include "training/parameter.h"

namespace headrace::detail {

/// How each parameter learns. A group that is repeated, holds nothing or has a bad multiplier is a
/// `UsageError`.
std::vector<Learning> assign_groups(const std::vector<ParameterSpec>& parameters,
                                    const TrainerOptions& options);

}  // namespace headrace::detail
