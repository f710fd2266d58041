#pragma once

#include <filesystem>
#include <limits>
#include <string>
#include <vector>

#include "datasets/text/blocks.h"
#include "datasets/text/rows.h"
#include "headrace/account.h"
#include "headrace/datasets.h"
#include "src/stream/table/layout.h"

namespace headrace::detail {

/// How a table's file is cut into rows and columns, as its first rows show.
struct TableFrame {
  std::string path{};
  Dialect dialect{};
  /// One for each column, and all different.
  std::vector<std::string> names{};
  /// As it was written. It has no cells if there is none.
  TableRow header{};
  /// Where the data starts, and the line that set the number of columns.
  std::size_t first_line = 1;
  std::size_t width_line = 1;
  /// The first line past the data.
  std::size_t end_line = std::numeric_limits<std::size_t>::max();
  std::vector<PassedOver> passed_over{};
  /// For a table that is no text, and so has only its path, its names and a header of them.
  bool counts_rows = false;

  bool has_header() const { return !header.cells.empty(); }

  /// Throws a `DataError` for the table's shape, which shows at `line` if it has lines.
  [[noreturn]] void refuse(std::size_t line, std::string_view cause) const;

  /// Calls `take` for a block's rows of data, each with at least a cell for every column, and
  /// returns the last of them. Throws `DataError` for a ragged row.
  TableRow for_each_row(const TextBlock& block, FunctionRef<void(const TableRow&)> take) const;
};

/// Tells titles, the header and the data apart. `known` is the training data's layout, or null.
/// Throws `DataError` if there is no data, or a row could be either the header or data.
TableFrame find_frame(const std::filesystem::path& path, const OpenOptions& options,
                      const TableLayout* known);

}  // namespace headrace::detail
