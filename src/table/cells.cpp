#include "src/table/cells.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "src/table/unicode.h"

namespace headrace::detail {
namespace {

/// With ASCII for wide digits, no-break spaces and the minus sign, and without a plus sign.
std::string plain_number(std::string_view cell) {
  constexpr std::string_view minus = "\u2212";
  std::string text = folded(cell);
  if (text.starts_with(minus)) text.replace(0, minus.size(), "-");
  if (text.starts_with('+')) text.erase(0, 1);
  return text;
}

/// Leaves the text as it is unless `mark` sets off groups of three, all through the whole part.
void remove_thousands(std::string& text, char mark) {
  constexpr std::string_view digits = "0123456789";
  const auto end_of_digits = [&](std::size_t from) {
    return std::min(text.find_first_not_of(digits, from), text.size());
  };
  const std::size_t start = text.starts_with('-') ? 1 : 0;
  std::size_t end = end_of_digits(start);
  if (end == start || end - start > 3 || text[start] == '0') return;
  while (text[end] == mark && end_of_digits(end + 1) == end + 4) end += 4;
  text.erase(std::remove(text.begin(), text.begin() + end, mark), text.begin() + end);
}

}  // namespace

bool is_missing(std::string_view cell) {
  static constexpr auto marks = std::to_array<std::string_view>(
      {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "#DIV/0!", "#NAME?",
       "#NULL!", "#NUM!", "#REF!", "#VALUE!"});
  return std::ranges::find(marks, cell) != marks.end();
}

std::optional<double> parse_cell_number(std::string_view cell, char decimal_mark) {
  const char other_mark = decimal_mark == '.' ? ',' : '.';
  std::string text = plain_number(cell);
  for (const char mark : {other_mark, ' ', '\''}) remove_thousands(text, mark);
  if (text.find(other_mark) != std::string::npos) return std::nullopt;
  std::ranges::replace(text, decimal_mark, '.');
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_number = error == std::errc() && end == text.data() + text.size();
  return is_number && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

NumberColumn parse_number_column(std::span<const std::string> cells, char separator) {
  NumberColumn by_point;
  NumberColumn by_comma;
  for (const std::string& cell : cells) {
    by_point.values.push_back(parse_cell_number(cell, '.'));
    by_comma.values.push_back(parse_cell_number(cell, ','));
  }
  const auto misses = [](const NumberColumn& column) {
    return std::ranges::count(column.values, std::optional<double>());
  };
  if (misses(by_comma) < misses(by_point)) return by_comma;
  if (misses(by_point) < misses(by_comma)) return by_point;
  for (std::size_t cell = 0; cell < cells.size() && !by_point.ambiguous; ++cell) {
    const bool is_doubtful = separator == ';' || cells[cell].find(',') != std::string::npos;
    if (is_doubtful && by_point.values[cell] != by_comma.values[cell]) by_point.ambiguous = cell;
  }
  return by_point;
}

}  // namespace headrace::detail
