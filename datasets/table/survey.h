#pragma once

// What a first pass over a whole file finds in a column, and the type that follows from it.

#include <array>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// How many cells there are of some kind, and the first of them.
struct Sightings {
  std::size_t count = 0;
  std::size_t line = std::numeric_limits<std::size_t>::max();
  std::string cell{};

  void add(std::size_t its_line, std::string_view its_cell, std::size_t times = 1);
  void merge(const Sightings& other) { add(other.line, other.cell, other.count); }
};

/// Names a column in errors.
struct ColumnOrigin {
  std::string path;
  std::string name;
  /// What is added at the end of each error.
  std::string note{};
  /// For a table that is no text: its line 1 is called row 0, as that example's key is.
  bool counts_rows = false;

  /// Throws `DataError`.
  [[noreturn]] void refuse(std::size_t line, std::string_view cause) const;
};

/// For a column that does not show its own decimal mark.
struct DecimalMarks {
  std::optional<char> usual{};
  /// Whether "1.234" is a question, as "1,234" is without a usual mark.
  bool doubts_points = false;
};

/// Each function that takes a `ColumnOrigin` throws `DataError` for a cell that does not suit.
class ColumnSurvey {
 public:
  /// The cell must not be missing.
  void add(const std::string& cell, std::size_t line);
  void add_missing(std::string_view cell, bool is_quoted);
  void merge(const ColumnSurvey& other);

  /// For cells that are stored as numbers or as dates, and not as text.
  void add_stored(bool is_date, std::size_t line);

  /// Says that its cells were spelt by Headrace, and so have a decimal point whatever others have.
  void fix_decimal_point() { has_fixed_point_ = true; }

  std::size_t size() const { return cells_; }
  bool is_empty() const { return cells_ == 0; }
  bool has_fractions() const { return has_fractions_; }
  bool is_mostly_numbers() const { return 2 * words_ < cells_; }
  bool is_mostly_dates() const { return dates_ > 0 && 20 * (cells_ - dates_) <= cells_; }

  /// Whether all cells are numbers, of which none that differ would become one, as "007" and "7"
  /// would, or ids of 19 digits. `mark` is the decimal mark, if it was given.
  bool are_plain_numbers(std::optional<char> mark) const;

  /// Whether its numbers are whole, few and repeated, as codes for categories are.
  bool has_codes() const;

  bool has_na() const { return has_na_; }
  bool has_quoted_na() const { return has_quoted_na_; }
  bool has_other_gaps() const { return has_other_gaps_; }

  /// Whether one of its numbers is the sum of the five or more others, but for signs.
  bool is_sum(double number) const;

  /// Stray words among quantities are refused.
  bool is_text(const ColumnOrigin& origin, std::optional<char> mark) const;

  /// `reason` is as in "as most of it has".
  void expect_numbers(const ColumnOrigin& origin, std::optional<char> mark,
                      std::string_view reason) const;

  /// Its one currency sign, which must be `known` if both are there.
  std::string currency(const ColumnOrigin& origin, const std::string& known) const;

  /// The decimal mark, if only one fits all of its cells.
  std::optional<char> own_mark() const;

  char choose_mark(const ColumnOrigin& origin, const DecimalMarks& marks) const;

  /// Whether its dates have the day first: as `given`, as they show, or else as `known`. Nothing
  /// where that makes no difference.
  std::optional<bool> choose_day_first(const ColumnOrigin& origin, std::optional<bool> given,
                                       std::optional<bool> known) const;

 private:
  /// The cells that cannot be read in some way, and those that can be read in two.
  enum Kind {
    not_by_point,
    not_by_comma,
    not_month_first,
    not_day_first,
    doubtful_point,
    doubtful_comma,
    doubtful_date,
    kind_count
  };

  const Sightings& misses(std::optional<char> mark) const;
  void add_number(std::string_view cell, double number);
  void add_distinct(double number);

  std::size_t cells_ = 0;
  std::array<Sightings, kind_count> seen_;
  /// The cells that are numbers with neither mark, and the dates among them.
  std::size_t words_ = 0;
  std::size_t dates_ = 0;
  std::string one_word_;
  bool has_other_words_ = false;
  bool has_fractions_ = false;
  bool has_fixed_point_ = false;
  bool has_long_ids_ = false;
  bool has_na_ = false;
  bool has_quoted_na_ = false;
  bool has_other_gaps_ = false;
  /// The lengths of the shortest number, and of the longest that has zeros in front.
  std::size_t shortest_ = std::numeric_limits<std::size_t>::max();
  std::size_t longest_padded_ = 0;
  std::size_t nonzero_ = 0;
  double sum_ = 0;
  std::set<std::string_view> currencies_;
  /// Up to one more than codes may have.
  std::vector<double> distinct_;
};

}  // namespace headrace::detail
