#include "datasets/table/header_evidence.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "src/base/text/cells.h"

namespace headrace::detail {
namespace {

/// A column's cells below one of them.
struct CellsBelow {
  std::size_t present = 0;
  std::size_t numbers = 0;
  std::size_t distinct = 0;
  bool has_fractions = false;
  /// How often the cell above comes again.
  std::size_t recurrences = 0;

  bool are_numbers() const { return 4 * numbers > 3 * present; }
  bool are_repeating() const { return present > 0 && 3 * distinct <= 2 * present; }
};

CellsBelow look_below(const TableRow& row, std::span<const TableRow> below, std::size_t column,
                      std::span<const std::string> missing) {
  CellsBelow found;
  std::unordered_set<std::string_view> distinct;
  for (const TableRow& other : below) {
    if (column >= other.cells.size() || other.cells == row.cells) continue;
    const std::string& cell = other.cells[column];
    if (is_missing(cell, missing)) continue;
    ++found.present;
    distinct.insert(cell);
    if (cell == row.cells[column]) ++found.recurrences;
    const double number = read_number(cell).either();
    if (std::isnan(number)) continue;
    ++found.numbers;
    found.has_fractions |= std::trunc(number) != number;
  }
  found.distinct = distinct.size();
  return found;
}

/// pandas calls columns that have no names "0", "1" and so on, after an empty name for its index.
std::size_t count_numbered_cells(const TableRow& row) {
  const std::size_t first = row.cells[0].empty() ? 1 : 0;
  std::size_t count = 0;
  while (first + count < row.cells.size() && row.cells[first + count] == std::to_string(count)) {
    ++count;
  }
  return count;
}

/// How many of a row's cells are of each kind.
struct Evidence {
  std::size_t numbers = 0;
  std::size_t numbers_above_numbers = 0;
  std::size_t new_words_above_numbers = 0;
  std::size_t new_words_above_repeats = 0;
  std::size_t recurring_words = 0;
  bool has_fractions_below = false;

  void add(std::string_view cell, const CellsBelow& below) {
    has_fractions_below |= below.has_fractions;
    if (is_number_cell(cell)) {
      ++numbers;
      if (below.are_numbers()) ++numbers_above_numbers;
    } else if (below.recurrences > 0) {
      ++recurring_words;
    } else if (below.are_numbers()) {
      ++new_words_above_numbers;
    } else if (below.are_repeating()) {
      ++new_words_above_repeats;
    }
  }
};

}  // namespace

bool is_number_cell(std::string_view cell) {
  return !std::isnan(read_number(cell).either());
}

RowRole role_of_row(const TableRow& row, std::span<const TableRow> below, std::size_t width,
                    std::span<const std::string> missing) {
  Evidence found;
  for (std::size_t column = 0; column < width; ++column) {
    if (is_missing(row.cells[column], missing)) continue;
    found.add(row.cells[column], look_below(row, below, column, missing));
  }
  const std::size_t numbered = count_numbered_cells(row);
  if (numbered >= 3 && numbered == found.numbers && found.recurring_words == 0) {
    return numbered >= 5 || found.has_fractions_below ? RowRole::header : RowRole::doubtful;
  }
  const std::size_t like_data = found.numbers_above_numbers + found.recurring_words;
  const std::size_t like_names = found.new_words_above_numbers + found.new_words_above_repeats;
  if (found.new_words_above_numbers > 0) {
    return like_names > like_data ? RowRole::header : RowRole::doubtful;
  }
  if (found.numbers > 0) return RowRole::data;
  if (like_data == 0) return like_names > 0 ? RowRole::header : RowRole::unknown;
  return like_data >= like_names ? RowRole::data : RowRole::doubtful;
}

bool is_unlike_first_column(const TableRow& row, std::span<const TableRow> below) {
  const std::string& cell = row.cells[0];
  return !is_missing(cell) && !is_number_cell(cell) &&
         look_below(row, below, 0, {}).recurrences == 0;
}

}  // namespace headrace::detail
