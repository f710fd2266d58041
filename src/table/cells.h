#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// Whether a cell is empty, or says that it has no value, as "?", "NA" and "#DIV/0!" do.
bool is_missing(std::string_view cell);

/// The finite number in a cell. `decimal_mark` is a point or a comma; the other of them, a space or
/// an apostrophe may set off thousands.
std::optional<double> parse_cell_number(std::string_view cell, char decimal_mark = '.');

struct NumberColumn {
  /// Nothing, for a cell that is no number.
  std::vector<std::optional<double>> values{};
  /// A cell such as "1,234" that has two readings, if no other cell tells which is meant.
  std::optional<std::size_t> ambiguous{};
};

/// Reads a column with the decimal mark that fits the most cells. Where both fit, "1.234" has a
/// fraction, unless the table's `separator` is the semicolon that goes with decimal commas.
NumberColumn parse_number_column(std::span<const std::string> cells, char separator);

}  // namespace headrace::detail
