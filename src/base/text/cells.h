#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// Whether a cell is empty, or says that it has no value, as "?", "NA" and "#DIV/0!" do, and
/// `other_marks`.
bool is_missing(std::string_view cell, std::span<const std::string> other_marks = {});

/// One spelling for labels that differ only as `folded` allows, or by a full stop at the end.
std::string plain_label(std::string_view cell);

/// One spelling for a category: accents are composed, no CR comes before an LF, and "TRUE" is
/// "true". It leaves its own result unchanged.
std::string usual_spelling(std::string_view cell);

/// Whether `usual_spelling` would plainly change nothing.
bool is_usually_spelt(std::string_view cell);

/// For an error: in quotes, cut short and safe for a terminal.
std::string quoted_cell(std::string_view cell);

/// A number as the name of a class or a category, such as "1" for 1.0.
std::string number_word(double number);

/// The finite number in a cell. `decimal_mark` is a point or a comma; the other of them, a space or
/// an apostrophe may set off thousands.
std::optional<double> parse_cell_number(std::string_view cell, char decimal_mark = '.');

inline constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

/// What `parse_cell_number` gives with each decimal mark, or `no_number`.
struct NumberReadings {
  double by_point = no_number;
  double by_comma = no_number;

  double by(char decimal_mark) const { return decimal_mark == '.' ? by_point : by_comma; }
  double either() const { return std::isnan(by_point) ? by_comma : by_point; }
};

/// Reads a cell with each decimal mark, quickly for words and for plain numbers. It also takes off
/// what a spreadsheet's formats add: a currency's sign, a percent sign, and brackets or a minus at
/// the end for a negative number.
NumberReadings read_number(std::string_view cell);

/// The cell's currency sign, if it has one that `read_number` takes off; otherwise empty.
std::string_view currency_in(std::string_view cell);

/// Whether a cell is a whole number with more digits than float64 is sure to keep.
bool is_long_id(std::string_view cell);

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
