#include "datasets/text/rows.h"

#include <algorithm>
#include <array>
#include <map>

#include "src/base/core/fail.h"
#include "src/base/text/unicode.h"

namespace headrace::detail {
namespace {

constexpr std::size_t most_columns = 1 << 20;

constexpr std::string_view open_quote_text =
    "a quote is never closed; mend it, or read quotes as plain characters (--quotes no)";

bool is_blank_space(char unit) {
  return unit == ' ' || unit == '\t';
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
std::string_view take_cell(std::string_view& text, Dialect dialect, TableRow& row,
                           std::size_t place) {
  const char separator = dialect.separator;
  std::string& cell = row.cells[place];
  while (!text.empty() && (text[0] == ' ' || (text[0] == '\t' && separator != '\t'))) {
    text.remove_prefix(1);
  }
  const bool is_quoted = dialect.has_quotes && text.starts_with('"');
  if (is_quoted && !take_quoted(text, cell)) {
    text = {};
    return open_quote_text;
  }
  if (is_quoted) row.quoted.push_back(place);
  const std::size_t line_ends = is_quoted ? count_line_ends(cell) : 0;
  row.last_line += line_ends;

  // As a signed byte, only a NUL or a part of a letter beyond ASCII is below 1.
  bool is_plain_ascii = !is_quoted;
  std::size_t length = 0;
  for (; length < text.size(); ++length) {
    const char unit = text[length];
    if (unit == separator || unit == '\n' || unit == '\r') break;
    is_plain_ascii &= static_cast<signed char>(unit) > 0;
  }
  std::string_view plain = text.substr(0, length);
  text.remove_prefix(length);
  while (!plain.empty() && is_blank_space(plain.back())) plain.remove_suffix(1);
  // Spreadsheets keep what follows a closing quote. Across lines, it shows a quote that has
  // swallowed rows up to the next one.
  if (line_ends > 0 && !plain.empty()) return open_quote_text;
  cell += plain;
  if (is_plain_ascii) return {};
  if (cell.find('\0') != std::string::npos) return "it has a NUL byte, which text never does";
  if (dialect.has_plain_spaces) make_spaces_plain(cell);
  return {};
}

bool starts_and_ends_as_row(std::string_view lines, char separator, std::ptrdiff_t width) {
  if (lines.find("\"\"") != std::string_view::npos) return false;  // Its writer knew about quotes.
  const std::string_view first = lines.substr(0, lines.find_first_of("\r\n"));
  const std::string_view last = lines.substr(lines.find_last_of("\r\n"));
  return std::ranges::count(first, separator) + 1 == width &&
         std::ranges::count(last, separator) + 1 == width;
}

/// How many of the first rows have the commonest width above 1.
std::size_t count_even_rows(std::string_view text, Dialect dialect, bool is_all) {
  std::map<std::size_t, std::size_t> rows_of_width;
  std::size_t most = 0;
  TableRow row;
  for (int rows = 0; rows < 200 && !text.empty(); ++rows) {
    const ParsedRow parsed = parse_row(text, dialect, is_all, row);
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

ParsedRow parse_row(std::string_view text, Dialect dialect, bool is_all, TableRow& row) {
  const char separator = dialect.separator;
  row.quoted.clear();
  row.last_line = row.first_line;
  std::string_view rest = text;
  std::string_view fault;
  // The last row's strings are used again, which saves allocating.
  std::size_t count = 0;
  while (true) {
    if (count == row.cells.size()) row.cells.emplace_back();
    row.cells[count].clear();
    fault = take_cell(rest, dialect, row, count++);
    if (!fault.empty() || !rest.starts_with(separator)) break;
    rest.remove_prefix(1);
    if (count < most_columns) continue;
    fault = "a row may have up to 1,048,576 cells";
    break;
  }
  row.cells.resize(count);
  if (!is_all && (rest.empty() || rest == "\r")) return {};
  if (!fault.empty()) return {.fault = fault};
  const std::string_view lines = text.substr(0, text.size() - rest.size());
  row.may_be_several = row.last_line > row.first_line &&
                       starts_and_ends_as_row(lines, separator, std::ssize(row.cells));
  rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
  return {.length = text.size() - rest.size()};
}

char guess_separator(std::string_view start, bool has_quotes, bool is_all) {
  // A tie goes to the earlier: with semicolons, every row may have a decimal comma too.
  static constexpr std::array separators = {'\t', ';', ',', '|'};
  char best = ',';
  std::size_t most = 0;
  for (const char separator : separators) {
    const std::size_t rows = count_even_rows(start, {separator, has_quotes}, is_all);
    if (rows <= most) continue;
    best = separator;
    most = rows;
  }
  return best;
}

std::size_t count_line_ends(std::string_view text) {
  constexpr std::size_t none = std::string_view::npos;
  std::size_t count = 0;
  for (std::size_t at = text.find('\n'); at != none; at = text.find('\n', at + 1)) ++count;
  for (std::size_t at = text.find('\r'); at != none; at = text.find('\r', at + 1)) {
    if (!text.substr(at).starts_with("\r\n")) ++count;
  }
  return count;
}

void fail_at_line(std::string_view path, std::size_t line, std::string_view cause) {
  fail<DataError>("{}: line {}: {}", path, line, cause);
}

std::string ragged_row_text(std::size_t width, std::size_t width_line, const TableRow& row) {
  return fmt::format("expected {} cells, as on line {}, got {}", width, width_line,
                     row.cells.size());
}

}  // namespace headrace::detail
