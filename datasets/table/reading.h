#pragma once

#include <optional>
#include <vector>

#include "datasets/table/table_survey.h"

namespace headrace::detail {

/// How a table's cells become its sources.
struct TableReading {
  struct Column {
    /// The column's place in the file's rows, and its number in the layout.
    std::size_t cell = 0;
    std::size_t number = 0;
    bool is_date = false;
    bool has_na_word = false;
    bool is_day_first = false;
    char decimal_mark = '.';

    /// For a column of numbers or dates. NaN if the cell is none.
    double number_in(const std::string& text) const;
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

/// Goes through all the rows, as `survey_table` does for a file. It may note more in the layout.
using SurveyRows = FunctionRef<TableSurvey(TableLayout& layout, const CellNumbers& cells)>;

/// Finds the columns' types, or checks those of `known`. Throws `DataError`, or `UsageError` for
/// options that name no column.
TableReading choose_reading(TableFrame& frame, SurveyRows survey_rows, const OpenOptions& options,
                            const TableLayout* known);

}  // namespace headrace::detail
