#pragma once

#include <optional>
#include <vector>

#include "datasets/table/frame.h"
#include "datasets/table/targets.h"

namespace headrace::detail {

/// How a table's cells become its sources.
struct TableReading {
  struct Column {
    /// In the file, and in the layout.
    std::size_t cell = 0;
    std::size_t number = 0;
    char decimal_mark = '.';
  };

  TableLayout layout{};
  std::size_t rows = 0;
  std::vector<Column> numbers{};
  std::vector<Column> texts{};
  /// Absent if the file has no labels.
  std::optional<TargetReader> target{};
  std::size_t target_cell = 0;

  Schema schema() const;
};

/// Goes through the whole file, to find the columns' types or to check those of `known`. Throws
/// `DataError`, or `UsageError` for options that name no column.
TableReading survey_table(const TableFrame& frame, const BlockParser& parser,
                          const OpenOptions& options, const TableLayout* known);

}  // namespace headrace::detail
