#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// One record of a table.
struct TableRow {
  /// UTF-8, without quotes or the spaces around them.
  std::vector<std::string> cells{};
  /// Counted from 1. A quoted cell may span several lines.
  std::size_t first_line = 0;
  std::size_t last_line = 0;

  /// The number of cells, up to the last that is not empty.
  std::size_t filled_width() const;
};

struct ParsedRow {
  /// The bytes taken, with the line's end; 0 if the row may go on in text that is yet to come.
  std::size_t length = 0;
  /// Why the text is no row; empty if it is one.
  std::string_view fault{};
};

/// Parses the row at the start of `text`, which begins on `row.first_line`. Lines end in LF, CRLF
/// or CR. `is_all` says that the file ends with `text`.
ParsedRow parse_row(std::string_view text, char separator, bool is_all, TableRow& row);

/// Of a tab, a semicolon, a comma and a bar, the one that cuts the most rows to one width.
char guess_separator(std::string_view start, bool is_all);

}  // namespace headrace::detail
