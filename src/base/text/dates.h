#pragma once

#include <string>

#include "src/base/text/cells.h"

namespace headrace::detail {

/// Days since 1970, with the time of day as a fraction, or `no_number`. The two are the same for a
/// date whose year comes first, or whose month is a word.
struct DateReadings {
  double month_first = no_number;
  double day_first = no_number;

  double by(bool is_day_first) const { return is_day_first ? day_first : month_first; }
  double either() const { return by(std::isnan(month_first)); }
};

/// Reads cells such as "2024-01-31T12:00Z", "1/31/24 9:30 PM", "31.01.2024" and "31 Jan 2024". A
/// time with a zone is moved to UTC.
DateReadings read_date(const std::string& cell);

}  // namespace headrace::detail
