#pragma once

#include <cstddef>
#include <vector>

#include "headrace/inspect.h"

namespace headrace::detail {

struct ColumnStats {
  ColumnReport report{};
  /// The cells that are not missing, and how many of them went into `report.distinct`.
  std::size_t present = 0;
  std::size_t counted = 0;
  bool is_whole = true;
  bool is_rising = true;
};

/// Of a table's good examples, in the file's order and with the target. None for other data.
std::vector<ColumnStats> measure_columns(const Dataset& dataset, const LoaderOptions& options = {});

}  // namespace headrace::detail
