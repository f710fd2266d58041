#pragma once

#include <optional>
#include <string>
#include <vector>

#include "datasets/table/frame.h"
#include "datasets/table/targets.h"

namespace headrace::detail {

/// For each of a layout's columns, its place in the file's rows, if it is to be read.
using CellNumbers = std::vector<std::optional<std::size_t>>;

struct TableSurvey {
  std::size_t rows = 0;
  /// A survey of each of the layout's columns.
  std::vector<ColumnSurvey> columns{};
  LabelSurvey labels{};
  std::string encoding{};
  TableRow last_row{};
  /// The rows that span lines, and those of them that may be several.
  std::size_t long_rows = 0;
  Sightings doubtful_rows{};
};

/// Goes through the whole file. It ends `frame` above a row of totals, and unless the layout
/// `is_known`, notes there whether "NA" is a label. Throws `DataError`.
TableSurvey survey_table(TableFrame& frame, const BlockParser& parser, TableLayout& layout,
                         const CellNumbers& cells, const TableOptions& options, bool is_known);

}  // namespace headrace::detail
