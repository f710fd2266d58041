#include "src/base/text/dates.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <clocale>
#include <ctime>
#include <initializer_list>

namespace headrace::detail {
namespace {

/// Moves `text` past what fits a format of `strptime`, whatever the process's locale.
bool take_time_fields(const char*& text, const char* format, std::tm& fields) {
  static locale_t english = newlocale(LC_ALL_MASK, "C", nullptr);
  const char* rest = strptime_l(text, format, &fields, english);
  if (rest != nullptr) text = rest;
  return rest != nullptr;
}

/// Reads all that follows a date as a time of day, in seconds from midnight UTC, or `no_number`.
double seconds_of_day(const char* text, const char* end) {
  if (text == end) return 0;
  if (*text != ' ' && *text != 'T') return no_number;
  std::tm time{};
  if (!take_time_fields(++text, "%H:%M", time)) return no_number;
  double seconds = 0;
  if (*text == ':') text = std::from_chars(text + 1, end, seconds, std::chars_format::fixed).ptr;
  if (take_time_fields(text, " AM", time)) time.tm_hour %= 12;
  if (take_time_fields(text, " PM", time)) time.tm_hour = time.tm_hour % 12 + 12;
  if (!take_time_fields(text, " UTC", time)) take_time_fields(text, "%z", time);
  if (text != end || !(seconds >= 0 && seconds < 61)) return no_number;
  return static_cast<double>(time.tm_hour * 3600 + time.tm_min * 60 - time.tm_gmtoff) + seconds;
}

double days_by(const std::string& cell, std::initializer_list<const char*> formats) {
  namespace chrono = std::chrono;
  for (const char* format : formats) {
    std::tm fields{};
    const char* rest = cell.c_str();
    if (!take_time_fields(rest, format, fields)) continue;
    const auto date = chrono::year(1900 + fields.tm_year) / (fields.tm_mon + 1) / fields.tm_mday;
    if (!date.ok() || date.year() < chrono::year(1000)) continue;
    const auto days = static_cast<double>(chrono::sys_days(date).time_since_epoch().count());
    return days + seconds_of_day(rest, cell.c_str() + cell.size()) / 86'400;
  }
  return no_number;
}

}  // namespace

DateReadings read_date(const std::string& cell) {
  const auto is_digit = [](char unit) { return unit >= '0' && unit <= '9'; };
  const auto is_gap = [](char unit) { return unit == ' ' || (unit >= '-' && unit <= '/'); };
  if (cell.size() > 50 || std::ranges::count_if(cell, is_gap) < 2) return {};
  if (std::ranges::count_if(cell, is_digit) < 3) return {};
  const double days = days_by(cell, {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%Y",
                                     "%d-%b-%y", "%b %d, %Y", "%b %d %Y"});
  if (!std::isnan(days)) return {days, days};
  return {days_by(cell, {"%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y"}),
          days_by(cell, {"%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d.%m.%Y"})};
}

}  // namespace headrace::detail
