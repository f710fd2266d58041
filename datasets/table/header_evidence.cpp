#include "datasets/table/header_evidence.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "datasets/table/targets.h"
#include "src/base/text/dates.h"

namespace headrace::detail {
namespace {

double number_or_date(const std::string& cell) {
  const double number = read_number(cell).either();
  return std::isnan(number) ? read_date(cell).either() : number;
}

/// The cells of a column below a row, but for the missing ones.
struct CellsBelow {
  std::size_t present = 0;
  std::unordered_map<std::string, std::size_t> uses;
  std::vector<double> values;

  void add(const std::string& cell) {
    ++present;
    ++uses[usual_spelling(cell)];
    if (const double value = number_or_date(cell); !std::isnan(value)) values.push_back(value);
  }

  /// Whether they are numbers or dates, or words of which few come only once.
  bool make_new_word_unlikely() const {
    const auto is_single = [](const auto& use) { return use.second == 1; };
    const std::size_t singles = std::ranges::count_if(uses, is_single);
    return 4 * values.size() > 3 * present || 5 * singles < present;
  }

  bool are_far_from(double value) const {
    if (present < 5) return false;
    if (values.empty()) return true;
    const auto [least, most] = std::ranges::minmax(values);
    return value < least - (most - least) || value > most + (most - least);
  }
};

/// A row's numbers, if there are three or more and they rise in equal steps, as years do.
std::vector<double> series_in(const TableRow& row) {
  std::vector<double> numbers;
  for (const std::string& cell : row.cells) {
    if (is_number_cell(cell)) numbers.push_back(read_number(cell).either());
  }
  if (numbers.size() < 3 || numbers[1] <= numbers[0]) return {};
  const double step = numbers[1] - numbers[0];
  for (std::size_t at = 2; at < numbers.size(); ++at) {
    if (std::abs(numbers[at] - numbers[at - 1] - step) > 1e-6 * step) return {};
  }
  return numbers;
}

}  // namespace

bool is_number_cell(std::string_view cell) {
  return !std::isnan(read_number(cell).either());
}

RowRole role_of_row(const TableRow& row, std::span<const TableRow> below, std::size_t width,
                    std::span<const std::string> missing) {
  std::size_t names = 0;
  std::size_t like_data = 0;
  std::size_t outliers = 0;
  bool has_fractions_below = false;
  bool has_words_above_values = false;
  for (std::size_t column = 0; column < width; ++column) {
    const std::string& cell = row.cells[column];
    if (is_missing(cell, missing)) continue;
    CellsBelow others;
    for (const TableRow& other : below) {
      if (column >= other.cells.size() || other.cells == row.cells) continue;
      if (!is_missing(other.cells[column], missing)) others.add(other.cells[column]);
    }
    for (const double other : others.values) has_fractions_below |= std::trunc(other) != other;
    const double value = number_or_date(cell);
    if (!std::isnan(value) && others.are_far_from(value)) {
      ++outliers;
    } else if (!std::isnan(value) || others.uses.contains(usual_spelling(cell))) {
      ++like_data;
    } else if (others.make_new_word_unlikely() || is_target_name(cell)) {
      ++names;
    }
    has_words_above_values |= std::isnan(value) && 2 * others.values.size() > others.present;
  }
  if (names > like_data + outliers && names > 2 * like_data) return RowRole::header;
  if (has_words_above_values && like_data + outliers == 0) return RowRole::header;
  const std::vector<double> series = series_in(row);
  if (!series.empty() && (below.empty() || series_in(below[0]).empty())) {
    // pandas calls columns that have no names "0", "1" and so on.
    const bool are_places = series[0] == 0 && series[1] == 1;
    const bool is_sure = are_places && (series.size() >= 5 || has_fractions_below);
    return is_sure ? RowRole::header : RowRole::doubtful;
  }
  return names == 0 && like_data > outliers ? RowRole::data : RowRole::doubtful;
}

}  // namespace headrace::detail
