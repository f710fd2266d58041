#pragma once

#include <string>
#include <vector>

#include "datasets/arrow/plan.h"

namespace headrace::detail {

/// The plan's columns as a table. It reads held batches where they are, and stores the rows of any
/// others as a CSV file's are stored.
Dataset open_arrow_table(const ArrowInput& input, const ArrowPlan& plan, OpenOptions options);

/// The classes that a column would have as a table's target; none for quantities.
std::vector<std::string> table_classes(const ArrowInput& input, const ArrowColumn& target,
                                       const OpenOptions& options);

}  // namespace headrace::detail
