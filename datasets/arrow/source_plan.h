#pragma once

#include "datasets/arrow/plan.h"

namespace headrace::detail {

/// For columns that make no table: chooses the target unless the plan has one, leaves out what is
/// not to be read, and names the sources. Columns that `are_asked_for` are all read.
void plan_sources(const ArrowInput& input, TableTask task, bool are_asked_for, ArrowPlan& plan);

}  // namespace headrace::detail
