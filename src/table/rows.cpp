#include "src/table/rows.h"

#include <algorithm>
#include <array>
#include <map>

#include "src/table/unicode.h"

namespace headrace::detail {
namespace {

constexpr std::size_t most_columns = 1 << 20;

std::size_t count_line_ends(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'))) ++count;
  }
  return count;
}

std::string_view without_last_spaces(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// Moves `text` past the quoted part at its start. False if the quote is not closed.
bool take_quoted(std::string_view& text, std::string& cell) {
  while (true) {
    const std::size_t quote = text.find('"', 1);
    if (quote == std::string_view::npos) return false;
    cell += text.substr(1, quote - 1);
    text.remove_prefix(quote + 1);
    if (!text.starts_with('"')) return true;
    cell += '"';
  }
}

/// Moves `text` to the end of the cell at its start. Returns the fault, if there is one.
std::string_view take_cell(std::string_view& text, char separator, TableRow& row) {
  if (row.cells.size() == most_columns) return "a row may have up to 1,048,576 cells";
  std::string& cell = row.cells.emplace_back();
  const std::string_view spaces = separator == '\t' ? " " : " \t";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  if (text.starts_with('"') && !take_quoted(text, cell)) {
    text = {};
    return "a quote is never closed";
  }
  const std::size_t line_ends = count_line_ends(cell);
  row.last_line += line_ends;

  const auto ends_cell = [&](char unit) {
    return unit == separator || unit == '\n' || unit == '\r';
  };
  const std::string_view plain(text.begin(), std::ranges::find_if(text, ends_cell));
  text.remove_prefix(plain.size());
  // Spreadsheets keep what follows a closing quote. Across lines, it shows a quote that has
  // swallowed rows up to the next one.
  if (line_ends > 0 && !without_last_spaces(plain).empty()) return "a quote is never closed";
  cell += without_last_spaces(plain);
  if (cell.find('\0') != std::string::npos) return "it has a NUL byte, which text never does";
  make_utf8(cell);
  return {};
}

/// How many of the first rows have the commonest width above 1.
std::size_t count_even_rows(std::string_view text, char separator, bool is_all) {
  std::map<std::size_t, std::size_t> rows_of_width;
  std::size_t most = 0;
  TableRow row;
  for (int rows = 0; rows < 200 && !text.empty(); ++rows) {
    const ParsedRow parsed = parse_row(text, separator, is_all, row);
    if (parsed.length == 0) break;
    text.remove_prefix(parsed.length);
    if (row.cells.size() > 1) most = std::max(most, ++rows_of_width[row.cells.size()]);
  }
  return most;
}

}  // namespace

std::size_t TableRow::filled_width() const {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

ParsedRow parse_row(std::string_view text, char separator, bool is_all, TableRow& row) {
  row.cells.clear();
  row.last_line = row.first_line;
  std::string_view rest = text;
  std::string_view fault = take_cell(rest, separator, row);
  while (fault.empty() && rest.starts_with(separator)) {
    rest.remove_prefix(1);
    fault = take_cell(rest, separator, row);
  }
  if (!is_all && (rest.empty() || rest == "\r")) return {};
  if (!fault.empty()) return {.fault = fault};
  rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
  return {.length = text.size() - rest.size()};
}

char guess_separator(std::string_view start, bool is_all) {
  // A tie goes to the earlier: with semicolons, every row may have a decimal comma too.
  static constexpr std::array separators = {'\t', ';', ',', '|'};
  char best = ',';
  std::size_t most = 0;
  for (const char separator : separators) {
    const std::size_t rows = count_even_rows(start, separator, is_all);
    if (rows <= most) continue;
    best = separator;
    most = rows;
  }
  return best;
}

}  // namespace headrace::detail
