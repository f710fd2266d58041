#include "datasets/table/survey.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "datasets/text/rows.h"
#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"
#include "src/base/text/dates.h"

namespace headrace::detail {
namespace {

constexpr std::size_t most_codes = 20;

constexpr std::string_view stray_word_remedy =
    "mend it, list it as missing (--missing), or train with the column as text (--text-column)";

/// False if either is `no_number`. GCC 13 and 14 miscompile `std::islessgreater`: where it is
/// false, they take the two for equal.
bool readings_differ(double one, double other) {
  return std::abs(one - other) > 0;
}

void refuse_doubt(const ColumnOrigin& origin, const Sightings& doubt, std::string_view question) {
  if (doubt.count == 0) return;
  origin.refuse(doubt.line,
                fmt::format("{} in the column {} could have {}", quoted_cell(doubt.cell),
                            quoted_cell(origin.name), question));
}

}  // namespace

void Sightings::add(std::size_t its_line, std::string_view its_cell, std::size_t times) {
  count += times;
  if (its_line >= line) return;
  line = its_line;
  cell = its_cell;
}

void ColumnOrigin::refuse(std::size_t line, std::string_view cause) const {
  if (counts_rows) fail<DataError>("{}, row {}: {}{}", path, line - 1, cause, note);
  fail_at_line(path, line, std::string(cause) + note);
}

void ColumnSurvey::add(const std::string& cell, std::size_t line) {
  ++cells_;
  const NumberReadings number = read_number(cell);
  const bool is_word = std::isnan(number.either());
  const DateReadings date = is_word ? read_date(cell) : DateReadings();
  if (std::isnan(number.by_point)) seen_[not_by_point].add(line, cell);
  if (std::isnan(number.by_comma)) seen_[not_by_comma].add(line, cell);
  if (std::isnan(date.month_first)) seen_[not_month_first].add(line, cell);
  if (std::isnan(date.day_first)) seen_[not_day_first].add(line, cell);
  if (readings_differ(date.month_first, date.day_first)) seen_[doubtful_date].add(line, cell);
  if (readings_differ(number.by_point, number.by_comma)) {
    seen_[cell.find(',') == std::string::npos ? doubtful_point : doubtful_comma].add(line, cell);
    has_fractions_ = true;
  }
  if (!is_word) return add_number(cell, number.either());
  if (!std::isnan(date.either())) ++dates_;
  if (words_++ == 0) one_word_ = cell;
  has_other_words_ = has_other_words_ || cell != one_word_;
}

void ColumnSurvey::add_stored(bool is_date, std::size_t line) {
  ++cells_;
  const std::string_view cell = is_date ? "(a date)" : "(a number)";
  seen_[is_date ? not_by_point : not_month_first].add(line, cell);
  seen_[is_date ? not_by_comma : not_day_first].add(line, cell);
  words_ += is_date ? 1 : 0;
  dates_ += is_date ? 1 : 0;
}

void ColumnSurvey::add_number(std::string_view cell, double number) {
  has_fractions_ |= std::trunc(number) != number;
  has_long_ids_ |= std::abs(number) >= 0x1p53 && is_long_id(cell);
  shortest_ = std::min(shortest_, cell.size());
  if (cell[0] == '0' && cell.size() > 1 && cell[1] >= '0' && cell[1] <= '9') {
    longest_padded_ = std::max(longest_padded_, cell.size());
  }
  nonzero_ += number != 0 ? 1 : 0;
  sum_ += std::abs(number);
  const auto is_in_sign = [](unsigned char unit) { return unit == '$' || unit >= 0x80; };
  if (std::ranges::any_of(cell, is_in_sign) && !currency_in(cell).empty()) {
    currencies_.insert(currency_in(cell));
  }
  add_distinct(number);
}

void ColumnSurvey::add_distinct(double number) {
  if (has_fractions_ || distinct_.size() > most_codes) return;
  if (std::ranges::find(distinct_, number) == distinct_.end()) distinct_.push_back(number);
}

void ColumnSurvey::add_missing(std::string_view cell, bool is_quoted) {
  (cell == "NA" ? has_na_ : has_other_gaps_) = true;
  has_quoted_na_ |= is_quoted && cell == "NA";
}

void ColumnSurvey::merge(const ColumnSurvey& other) {
  cells_ += other.cells_;
  for (std::size_t kind = 0; kind < kind_count; ++kind) seen_[kind].merge(other.seen_[kind]);
  if (words_ == 0) one_word_ = other.one_word_;
  words_ += other.words_;
  dates_ += other.dates_;
  has_other_words_ |= other.has_other_words_ || (other.words_ > 0 && other.one_word_ != one_word_);
  has_fractions_ |= other.has_fractions_;
  has_fixed_point_ |= other.has_fixed_point_;
  has_long_ids_ |= other.has_long_ids_;
  has_na_ |= other.has_na_;
  has_quoted_na_ |= other.has_quoted_na_;
  has_other_gaps_ |= other.has_other_gaps_;
  shortest_ = std::min(shortest_, other.shortest_);
  longest_padded_ = std::max(longest_padded_, other.longest_padded_);
  nonzero_ += other.nonzero_;
  sum_ += other.sum_;
  currencies_.insert(other.currencies_.begin(), other.currencies_.end());
  for (const double number : other.distinct_) add_distinct(number);
}

const Sightings& ColumnSurvey::misses(std::optional<char> mark) const {
  if (has_fixed_point_) mark = '.';
  const bool is_comma = mark ? mark == ',' : seen_[not_by_comma].count < seen_[not_by_point].count;
  return seen_[is_comma ? not_by_comma : not_by_point];
}

bool ColumnSurvey::are_plain_numbers(std::optional<char> mark) const {
  const bool could_merge = has_long_ids_ || shortest_ < longest_padded_;
  return misses(mark).count == 0 && (has_fractions_ || !could_merge);
}

bool ColumnSurvey::has_codes() const {
  const std::size_t count = distinct_.size();
  return !has_fractions_ && count <= most_codes && (count <= 2 || 2 * count <= cells_ - words_);
}

bool ColumnSurvey::is_sum(double number) const {
  return nonzero_ > 5 && std::abs(sum_ - 2 * std::abs(number)) < 1e-4 * std::abs(number);
}

bool ColumnSurvey::is_text(const ColumnOrigin& origin, std::optional<char> mark) const {
  if (are_plain_numbers(mark)) return is_empty();
  const bool are_strays = !has_other_words_ || 20 * words_ <= cells_;
  if (is_mostly_numbers() && are_strays && !has_codes()) {
    expect_numbers(origin, mark, "as most of it has");
  }
  return true;
}

void ColumnSurvey::expect_numbers(const ColumnOrigin& origin, std::optional<char> mark,
                                  std::string_view reason) const {
  const Sightings& first = misses(mark);
  if (first.count == 0) return;
  const bool is_word = std::isnan(read_number(first.cell).either());
  origin.refuse(first.line,
                fmt::format("expected a number in the column {}, {}, got {}; {}",
                            quoted_cell(origin.name), reason, quoted_cell(first.cell),
                            is_word ? stray_word_remedy : "it has the other decimal mark"));
}

std::string ColumnSurvey::currency(const ColumnOrigin& origin, const std::string& known) const {
  std::set<std::string_view> signs = currencies_;
  if (!known.empty()) signs.insert(known);
  if (signs.size() < 2) return std::string(signs.empty() ? "" : *signs.begin());
  fail<DataError>(
      "{}: the column {} mixes the currencies {}{}; convert them to one, or train with "
      "the column as text (--text-column){}",
      origin.path, quoted_cell(origin.name), list_text(std::vector(signs.begin(), signs.end())),
      known.empty() ? "" : ", with the training data's", origin.note);
}

std::optional<char> ColumnSurvey::own_mark() const {
  const bool fits_point = seen_[not_by_point].count == 0;
  if (fits_point == (seen_[not_by_comma].count == 0)) return std::nullopt;
  return fits_point ? '.' : ',';
}

char ColumnSurvey::choose_mark(const ColumnOrigin& origin, const DecimalMarks& marks) const {
  if (has_fixed_point_) return '.';
  if (const std::optional<char> own = own_mark()) return *own;
  constexpr std::string_view question =
      "a fraction or thousands; say which with decimal_mark (--decimal-mark . or --decimal-mark ,)";
  if (!marks.usual) refuse_doubt(origin, seen_[doubtful_comma], question);
  if (marks.doubts_points) refuse_doubt(origin, seen_[doubtful_point], question);
  return marks.usual.value_or('.');
}

std::optional<bool> ColumnSurvey::choose_day_first(const ColumnOrigin& origin,
                                                   std::optional<bool> given,
                                                   std::optional<bool> known) const {
  const std::size_t by_day = seen_[not_day_first].count;
  const std::size_t by_month = seen_[not_month_first].count;
  std::optional<bool> day_first = by_day == by_month ? known : by_day < by_month;
  if (given) day_first = given;
  if (const Sightings& first = seen_[day_first == true ? not_day_first : not_month_first];
      first.count > 0) {
    const bool is_word = std::isnan(read_date(first.cell).either());
    origin.refuse(first.line,
                  fmt::format("expected a date in the column {}, got {}; {}",
                              quoted_cell(origin.name), quoted_cell(first.cell),
                              is_word ? stray_word_remedy
                                      : "its day and month are the other way round; write it as "
                                        "the others are"));
  }
  if (day_first) return day_first;
  refuse_doubt(origin, seen_[doubtful_date],
               "the day or the month first; say which with day_first (--day-first yes or no)");
  return std::nullopt;
}

}  // namespace headrace::detail
