#include "datasets/arrow/scalars.h"

#include <charconv>
#include <chrono>
#include <cmath>
#include <iterator>

#include <fmt/format.h>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/core/strings.h"
#include "src/base/text/cells.h"
#include "src/base/text/unicode.h"

namespace headrace::detail {
namespace {

using Type = ArrowField::Type;

__extension__ using DecimalDigits = __int128;

/// A decimal's value. It goes by way of text, which rounds only once.
double decimal_of(const ArrowCell& cell) {
  const std::int64_t width = cell.field->width;
  DecimalDigits digits = 0;
  if (width == 4) digits = cell.load<std::int32_t>();
  if (width == 8) digits = cell.load<std::int64_t>();
  if (width == 16) digits = cell.load<DecimalDigits>();
  fmt::memory_buffer text;
  fmt::format_to(std::back_inserter(text), "{}e{}", digits, -cell.field->scale);
  double number = no_number;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

struct DayAndTime {
  std::int64_t day = 0;
  double seconds = 0;
};

DayAndTime day_and_time_of(const ArrowCell& cell) {
  const std::int64_t per_day = cell.field->ticks_per_day;
  const auto [days, ticks] = std::div(cell.integer(), per_day);
  if (ticks == 0) return {days};
  const std::int64_t per_second = per_day / 86'400;
  const std::int64_t since_midnight = ticks < 0 ? ticks + per_day : ticks;
  return {ticks < 0 ? days - 1 : days,
          static_cast<double>(since_midnight) / static_cast<double>(per_second)};
}

std::string date_text(const ArrowCell& cell) {
  namespace chrono = std::chrono;
  const auto [day, seconds] = day_and_time_of(cell);
  if (day < -1'000'000 || day > 10'000'000) throw BadCell("has a date that is out of range");
  const chrono::year_month_day date{chrono::sys_days(chrono::days(day))};
  std::string text =
      fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                  static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  if (seconds == 0) return text;
  const auto whole = static_cast<int>(seconds);
  text += fmt::format(" {:02}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
  return seconds == whole ? text : text + fmt::format("{:.9f}", seconds - whole).substr(1, 7);
}

std::string number_text(const ArrowCell& cell) {
  const DType dtype = cell.field->dtype;
  if (cell.type() == Type::number && !is_floating(dtype)) {
    if (dtype == DType::uint64) return std::to_string(cell.load<std::uint64_t>());
    return std::to_string(cell.integer());
  }
  const double number = quantity_of(cell);
  if (std::isnan(number)) return {};
  // A float32's 0.1 is not spelt as 0.10000000149.
  const bool is_short = cell.type() == Type::number && dtype != DType::float64;
  return is_short ? fmt::format("{}", static_cast<float>(number + 0.0)) : number_word(number);
}

}  // namespace

bool holds_quantities(const ArrowField& field) {
  if (field.type == Type::number) return field.class_names.empty();
  return field.type == Type::decimal || field.type == Type::date;
}

double quantity_of(const ArrowCell& cell) {
  if (cell.is_null()) return no_number;
  if (cell.type() == Type::decimal) return decimal_of(cell);
  if (cell.type() == Type::date) {
    const auto [day, seconds] = day_and_time_of(cell);
    return static_cast<double>(day) + seconds / 86'400;
  }
  return visit_dtype(cell.field->dtype,
                     [&]<typename T>(T) { return static_cast<double>(cell.load<T>()); });
}

std::int64_t class_number_of(const ArrowCell& cell) {
  const std::int64_t number = cell.is_null() ? -1 : cell.integer();
  if (number >= -1 && number < std::ssize(cell.field->class_names)) return number;
  fail<BadCell>("has the label {}, which is not among its {} classes", number,
                cell.field->class_names.size());
}

void spell_cell(const ArrowCell& cell, std::string& text) {
  if (cell.is_null()) {
    text.clear();
  } else if (cell.type() == Type::text) {
    text = without_spaces(cell.bytes());
    if (!is_ascii(text)) make_spaces_plain(text);
  } else if (cell.type() == Type::boolean) {
    // The classes are then called as in the CSV file that the frame's own library writes.
    if (cell.field->is_from_pandas) text = cell.flag() ? "True" : "False";
    if (!cell.field->is_from_pandas) text = cell.flag() ? "true" : "false";
  } else if (!cell.field->class_names.empty()) {
    const std::int64_t number = class_number_of(cell);
    text = number < 0 ? "" : cell.field->class_names[number];
  } else {
    text = cell.type() == Type::date ? date_text(cell) : number_text(cell);
  }
}

}  // namespace headrace::detail
