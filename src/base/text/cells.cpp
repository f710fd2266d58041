#include "src/base/text/cells.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

#include <fmt/format.h>

#include "src/base/text/escape.h"
#include "src/base/text/unicode.h"

namespace headrace::detail {
namespace {

constexpr auto currency_signs = std::to_array<std::string_view>({"$", "€", "£", "¥", "₹"});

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
  if (text[end] == 'e') return;  // In "1.234e5" the mark starts a fraction.
  text.erase(std::remove(text.begin(), text.begin() + end, mark), text.begin() + end);
}

double finite_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && std::isfinite(number) ? number : no_number;
}

/// For a sign or none, then up to 15 digits with at most one mark among them. A double holds those
/// digits and a power of ten exactly, so that one division rounds correctly.
std::optional<NumberReadings> read_short_decimal(std::string_view cell) {
  static constexpr std::array powers = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                        1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const bool is_negative = cell.starts_with('-');
  if (is_negative) cell.remove_prefix(1);
  if (cell.size() >= powers.size()) return std::nullopt;
  std::int64_t digits = 0;
  std::size_t mark = cell.size();
  for (std::size_t at = 0; at < cell.size(); ++at) {
    if (cell[at] >= '0' && cell[at] <= '9') {
      digits = 10 * digits + (cell[at] - '0');
    } else if ((cell[at] == '.' || cell[at] == ',') && mark == cell.size()) {
      mark = at;
    } else {
      return std::nullopt;
    }
  }
  if (cell.size() == (mark < cell.size() ? 1 : 0)) return NumberReadings{};
  const double whole = is_negative ? -static_cast<double>(digits) : static_cast<double>(digits);
  if (mark == cell.size()) return NumberReadings{whole, whole};
  const std::size_t decimals = cell.size() - mark - 1;
  const double fraction = whole / powers[decimals];
  const double grouped =
      decimals == 3 && mark >= 1 && mark <= 3 && cell[0] != '0' ? whole : no_number;
  return cell[mark] == '.' ? NumberReadings{fraction, grouped} : NumberReadings{grouped, fraction};
}

NumberReadings read_bare_number(std::string_view cell) {
  if (const std::optional<NumberReadings> readings = read_short_decimal(cell)) return *readings;
  bool has_digit = false;
  bool is_unusual = cell.starts_with('+');
  std::size_t points = 0;
  for (const unsigned char unit : cell) {
    has_digit |= (unit >= '0' && unit <= '9') || unit == 0xEF;  // That starts the wide digits.
    if (unit == '.') ++points;
    is_unusual |= unit == ',' || unit == ' ' || unit == '\'' || unit >= 0x80;
    if (unit > '9' && unit < 0x80 && (unit | 0x20) != 'e') return {};
  }
  if (!has_digit) return {};
  if (is_unusual || points > 1) {
    return {parse_cell_number(cell, '.').value_or(no_number),
            parse_cell_number(cell, ',').value_or(no_number)};
  }
  const double number = finite_number(cell);
  return {number, points == 0 ? number : no_number};
}

/// Takes `sign` off either end, with the spaces beside it.
bool take_sign(std::string_view& cell, std::string_view sign) {
  if (!cell.starts_with(sign) && !cell.ends_with(sign)) return false;
  cell.starts_with(sign) ? cell.remove_prefix(sign.size()) : cell.remove_suffix(sign.size());
  for (const std::string_view space : {" ", "\u00A0"}) {
    if (cell.starts_with(space)) cell.remove_prefix(space.size());
    if (cell.ends_with(space)) cell.remove_suffix(space.size());
  }
  return true;
}

NumberReadings read_formatted_number(std::string_view cell) {
  if (cell.empty() || ((cell[0] | 0x20) >= 'a' && (cell[0] | 0x20) <= 'z')) return {};
  const std::size_t size = cell.size();
  const bool has_brackets = cell.starts_with('(') && cell.ends_with(')');
  if (has_brackets) cell = cell.substr(1, size - 2);
  const bool is_negative = has_brackets || take_sign(cell, "-");
  const bool is_percent = take_sign(cell, "%");
  for (const std::string_view currency : currency_signs) {
    if (is_percent || take_sign(cell, currency)) break;
  }
  if (cell.size() == size || (is_negative && cell.starts_with('-'))) return {};
  const NumberReadings bare = read_bare_number(cell);
  const double divisor = (is_negative ? -1 : 1) * (is_percent ? 100 : 1);
  return {bare.by_point / divisor, bare.by_comma / divisor};
}

bool is_capitalised_flag(std::string_view cell) {
  return cell == "TRUE" || cell == "True" || cell == "FALSE" || cell == "False";
}

}  // namespace

bool is_missing(std::string_view cell, std::span<const std::string> other_marks) {
  if (std::ranges::find(other_marks, cell) != other_marks.end()) return true;
  if (!cell.empty() && cell[0] != '?' && cell[0] != '#' && (cell[0] | 0x20) != 'n') return false;
  static constexpr auto marks = std::to_array<std::string_view>(
      {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "#DIV/0!", "#NAME?",
       "#NULL!", "#NUM!", "#REF!", "#VALUE!"});
  return std::ranges::find(marks, cell) != marks.end();
}

std::string plain_label(std::string_view cell) {
  std::string plain = folded(cell);
  if (plain.ends_with('.')) plain.pop_back();
  return plain;
}

std::string usual_spelling(std::string_view cell) {
  if (is_capitalised_flag(cell)) return folded(cell);
  std::string word;
  for (const char unit : composed(cell)) {
    while (unit == '\n' && word.ends_with('\r')) word.pop_back();
    word += unit;
  }
  return word;
}

bool is_usually_spelt(std::string_view cell) {
  const auto is_plain = [](unsigned char unit) { return unit != '\r' && unit < 0x80; };
  return std::ranges::all_of(cell, is_plain) && !is_capitalised_flag(cell);
}

std::string quoted_cell(std::string_view cell) {
  constexpr std::size_t longest = 100;
  return fmt::format("'{}{}'", printable_text(cell.substr(0, longest)),
                     cell.size() > longest ? "..." : "");
}

std::string number_word(double number) {
  return fmt::format("{}", number + 0.0);  // Makes -0 into 0.
}

std::optional<double> parse_cell_number(std::string_view cell, char decimal_mark) {
  const char other_mark = decimal_mark == '.' ? ',' : '.';
  std::string text = plain_number(cell);
  for (const char mark : {other_mark, ' ', '\''}) remove_thousands(text, mark);
  if (text.find(other_mark) != std::string::npos) return std::nullopt;
  std::ranges::replace(text, decimal_mark, '.');
  const double number = finite_number(text);
  return std::isnan(number) ? std::nullopt : std::optional(number);
}

NumberReadings read_number(std::string_view cell) {
  const NumberReadings bare = read_bare_number(cell);
  return std::isnan(bare.either()) ? read_formatted_number(cell) : bare;
}

std::string_view currency_in(std::string_view cell) {
  for (const std::string_view sign : currency_signs) {
    if (cell.find(sign) != std::string_view::npos) return sign;
  }
  return {};
}

bool is_long_id(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  return cell.size() > 15 && cell.find_first_not_of("0123456789") == std::string_view::npos;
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
