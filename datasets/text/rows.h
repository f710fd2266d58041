#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

inline constexpr std::size_t longest_row = 16 << 20;
inline constexpr std::string_view row_too_long =
    "a row may have up to 16 MiB; is a quote never closed?";

inline constexpr std::string_view stray_quote_text =
    "a quote opens here and closes on a later line, though those lines look like rows of their "
    "own; say whether quotes enclose cells with has_quotes (--quotes yes or --quotes no)";

/// How text is cut into cells.
struct Dialect {
  char separator = ',';
  bool has_quotes = true;
  /// Whether cells go through `make_spaces_plain`.
  bool has_plain_spaces = false;
};

/// One record of a table.
struct TableRow {
  /// UTF-8, without quotes or the spaces around them.
  std::vector<std::string> cells{};
  /// Counted from 1. A quoted cell may span several lines.
  std::size_t first_line = 0;
  std::size_t last_line = 0;
  /// The places of the cells that were in quotes, in rising order.
  std::vector<std::size_t> quoted{};
  /// Whether it spans lines of which the first and the last would be rows as wide, but for quotes.
  bool may_be_several = false;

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
ParsedRow parse_row(std::string_view text, Dialect dialect, bool is_all, TableRow& row);

/// Of a tab, a semicolon, a comma and a bar, the one that cuts the most rows to one width.
char guess_separator(std::string_view start, bool has_quotes, bool is_all);

/// Counts the LFs and CRs, with a CRLF as one.
std::size_t count_line_ends(std::string_view text);

/// Throws a `DataError`.
[[noreturn]] void fail_at_line(std::string_view path, std::size_t line, std::string_view cause);

/// The cause for a row that lacks the `width` of the line `width_line`.
std::string ragged_row_text(std::size_t width, std::size_t width_line, const TableRow& row);

}  // namespace headrace::detail
