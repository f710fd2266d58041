#pragma once

// Arrow's cells as a table's. Stored numbers and dates are taken as they are, and all else is spelt
// out and read as a CSV file's cell would be. `text` is the caller's, to spare an allocation.

#include <cstdint>
#include <string>
#include <vector>

#include "datasets/arrow/plan.h"
#include "datasets/table/table_rows.h"

namespace headrace::detail {

/// Each function throws `BadCell`. Any threads may call them.
class TableCells {
 public:
  /// The layout must outlive it.
  explicit TableCells(const TableLayout& layout);

  /// Adds a cell of one of the layout's columns to its survey. `labels` is null but for the target.
  void survey(const ArrowCell& cell, std::size_t column, std::size_t line, ColumnSurvey& survey,
              LabelSurvey* labels, std::string& text) const;

  /// NaN for a missing cell.
  double number(const ArrowCell& cell, const TableReading::Column& column, std::string& text) const;

  /// It leaves the word in `text`, unless the cell is missing.
  std::uint64_t key(const ArrowCell& cell, std::size_t column, std::string& text) const;

  /// Spells a cell, and says whether it is not missing.
  bool spell(const ArrowCell& cell, std::size_t column, std::string& text) const;

 private:
  /// NaN for a missing cell.
  double stored_number(const ArrowCell& cell) const;

  const TableLayout& layout_;
  /// Those of the layout's marks of a missing cell that are numbers.
  std::vector<double> missing_numbers_;
};

}  // namespace headrace::detail
