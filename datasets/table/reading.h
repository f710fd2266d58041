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
    bool is_date = false;
    bool has_na_word = false;
    bool is_day_first = false;
    char decimal_mark = '.';
  };

  TableLayout layout{};
  std::size_t rows = 0;
  std::vector<Column> numbers{};
  std::vector<Column> texts{};
  /// Absent if the file has no labels.
  std::optional<TargetReader> target{};
  Column target_column{};
  Account account{};

  Schema schema() const;
};

/// Goes through the whole file, to find the columns' types or to check those of `known`. It ends
/// `frame` above a row of totals. Throws `DataError`, or `UsageError` for options that name no
/// column.
TableReading choose_reading(TableFrame& frame, const BlockParser& parser,
                            const OpenOptions& options, const TableLayout* known);

}  // namespace headrace::detail
