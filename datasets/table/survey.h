#pragma once

// What a first pass over a whole file finds in a column, and the type that follows from it.

#include <array>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// The first cell of some kind.
struct Sighting {
  std::size_t line = std::numeric_limits<std::size_t>::max();
  std::string cell{};

  bool exists() const { return !cell.empty(); }
  void note(std::size_t its_line, std::string_view its_cell);
};

/// Names a column in errors. It owns neither.
struct ColumnOrigin {
  std::string_view path;
  std::string_view name;
};

class ColumnSurvey {
 public:
  /// The cell must not be missing.
  void add(std::string_view cell, std::size_t line);
  void merge(const ColumnSurvey& other);

  bool is_empty() const { return cells_ == 0; }
  bool has_fractions() const { return has_fractions_; }
  bool is_mostly_numbers() const { return 2 * words_ < cells_; }
  bool is_all_numbers(std::optional<char> mark) const { return misses(mark).count == 0; }

  /// Whether its numbers are whole, few and repeated, as codes for categories are.
  bool has_codes() const;

  /// Throws `DataError` for stray words among quantities. `mark` is the decimal mark, if it was
  /// given.
  bool is_text(const ColumnOrigin& origin, std::optional<char> mark) const;

  /// Throws `DataError` for a cell that is no number, with `reason` as in "as most of it has".
  void expect_numbers(const ColumnOrigin& origin, std::optional<char> mark,
                      std::string_view reason) const;

  /// The decimal mark, if only one fits all of its cells.
  std::optional<char> own_mark() const;

  /// The decimal mark to read it with, where `usual` is that of the other columns. Throws
  /// `DataError` if that matters and nothing tells.
  char choose_mark(const ColumnOrigin& origin, std::optional<char> usual, char separator) const;

  /// Throws `DataError` if it has a cell such as "1.234", and none that shows the decimal mark.
  void expect_no_doubtful_point(const ColumnOrigin& origin) const;

 private:
  /// The cells that are no numbers with one decimal mark.
  struct Misses {
    std::size_t count = 0;
    Sighting first{};
  };

  const Misses& misses(std::optional<char> mark) const;
  void add_distinct(double number);

  std::size_t cells_ = 0;
  Misses by_point_;
  Misses by_comma_;
  /// The cells that are numbers with neither.
  std::size_t words_ = 0;
  std::string one_word_;
  bool has_other_words_ = false;
  /// Cells with two readings, such as "1.234" and "1,234".
  Sighting doubtful_point_;
  Sighting doubtful_comma_;
  bool has_fractions_ = false;
  /// Up to one more than codes may have.
  std::vector<double> distinct_;
};

}  // namespace headrace::detail
