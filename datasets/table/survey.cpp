#include "datasets/table/survey.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "datasets/text/rows.h"
#include "src/base/text/cells.h"

namespace headrace::detail {
namespace {

constexpr std::size_t most_codes = 20;

[[noreturn]] void fail_as_doubtful(const ColumnOrigin& origin, const Sighting& doubt) {
  fail_at_line(origin.path, doubt.line,
               fmt::format("{} in the column {} could have a fraction or thousands; say which with "
                           "decimal_mark (--decimal-mark . or --decimal-mark ,)",
                           quoted_cell(doubt.cell), quoted_cell(origin.name)));
}

}  // namespace

void Sighting::note(std::size_t its_line, std::string_view its_cell) {
  if (its_line >= line) return;
  line = its_line;
  cell = its_cell;
}

void ColumnSurvey::add(std::string_view cell, std::size_t line) {
  ++cells_;
  const NumberReadings readings = read_number(cell);
  const auto miss = [&](Misses& missed) {
    ++missed.count;
    missed.first.note(line, cell);
  };
  if (std::isnan(readings.by_point)) miss(by_point_);
  if (std::isnan(readings.by_comma)) miss(by_comma_);
  const double number = readings.either();
  if (std::isnan(number)) {
    if (words_++ == 0) one_word_ = cell;
    has_other_words_ = has_other_words_ || cell != one_word_;
    return;
  }
  if (std::islessgreater(readings.by_point, readings.by_comma)) {
    (cell.find(',') == std::string_view::npos ? doubtful_point_ : doubtful_comma_).note(line, cell);
    has_fractions_ = true;
  }
  has_fractions_ |= std::trunc(number) != number;
  add_distinct(number);
}

void ColumnSurvey::add_distinct(double number) {
  if (has_fractions_ || distinct_.size() > most_codes) return;
  if (std::ranges::find(distinct_, number) == distinct_.end()) distinct_.push_back(number);
}

void ColumnSurvey::merge(const ColumnSurvey& other) {
  const auto merge_first = [](Sighting& ours, const Sighting& theirs) {
    ours.note(theirs.line, theirs.cell);
  };
  cells_ += other.cells_;
  by_point_.count += other.by_point_.count;
  by_comma_.count += other.by_comma_.count;
  merge_first(by_point_.first, other.by_point_.first);
  merge_first(by_comma_.first, other.by_comma_.first);
  merge_first(doubtful_point_, other.doubtful_point_);
  merge_first(doubtful_comma_, other.doubtful_comma_);
  if (words_ == 0) one_word_ = other.one_word_;
  words_ += other.words_;
  has_other_words_ |= other.has_other_words_ || (other.words_ > 0 && other.one_word_ != one_word_);
  has_fractions_ |= other.has_fractions_;
  for (const double number : other.distinct_) add_distinct(number);
}

const ColumnSurvey::Misses& ColumnSurvey::misses(std::optional<char> mark) const {
  return (mark ? mark == ',' : by_comma_.count < by_point_.count) ? by_comma_ : by_point_;
}

bool ColumnSurvey::has_codes() const {
  const std::size_t count = distinct_.size();
  return !has_fractions_ && count <= most_codes && (count <= 2 || 2 * count <= cells_ - words_);
}

bool ColumnSurvey::is_text(const ColumnOrigin& origin, std::optional<char> mark) const {
  if (is_all_numbers(mark)) return is_empty();
  const bool are_strays = !has_other_words_ || 20 * words_ <= cells_;
  if (is_mostly_numbers() && are_strays && !has_codes()) {
    expect_numbers(origin, mark, "as most of it has");
  }
  return true;
}

void ColumnSurvey::expect_numbers(const ColumnOrigin& origin, std::optional<char> mark,
                                  std::string_view reason) const {
  const Sighting& first = misses(mark).first;
  if (!first.exists()) return;
  const bool is_word = std::isnan(read_number(first.cell).either());
  fail_at_line(origin.path, first.line,
               fmt::format("expected a number in the column {}, {}, got {}; {}",
                           quoted_cell(origin.name), reason, quoted_cell(first.cell),
                           is_word ? "mend it, list it as missing (--missing), or train with the "
                                     "column as text (--text-column)"
                                   : "it has the other decimal mark"));
}

std::optional<char> ColumnSurvey::own_mark() const {
  if ((by_point_.count == 0) == (by_comma_.count == 0)) return std::nullopt;
  return by_point_.count == 0 ? '.' : ',';
}

char ColumnSurvey::choose_mark(const ColumnOrigin& origin, std::optional<char> usual,
                               char separator) const {
  if (const std::optional<char> own = own_mark()) return *own;
  if (usual) return *usual;
  if (doubtful_comma_.exists()) fail_as_doubtful(origin, doubtful_comma_);
  // Semicolons go with decimal commas, so that a point may set off thousands.
  if (separator == ';') expect_no_doubtful_point(origin);
  return '.';
}

void ColumnSurvey::expect_no_doubtful_point(const ColumnOrigin& origin) const {
  const bool fits_either_mark = by_point_.count == 0 && by_comma_.count == 0;
  if (fits_either_mark && doubtful_point_.exists()) fail_as_doubtful(origin, doubtful_point_);
}

}  // namespace headrace::detail
