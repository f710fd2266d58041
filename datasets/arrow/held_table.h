#pragma once

#include <memory>
#include <string>
#include <vector>

#include "datasets/arrow/plan.h"
#include "datasets/table/table_rows.h"

namespace headrace::detail {

/// A table that makes each row of the columns' own buffers when it is fetched. `targets` has one
/// for each row, if the reading has any.
Dataset held_table(const ArrowInput& input, const ArrowPlan& plan, TableReading reading,
                   TableFacts facts, std::vector<StoredTarget> targets);

}  // namespace headrace::detail
