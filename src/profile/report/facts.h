#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "headrace/profile.h"

namespace headrace::detail {

struct Fact {
  std::string_view label;
  std::string text;
};

/// A profile's totals, as the lines that every report has; those that do not apply are left out.
std::vector<Fact> facts_of(const Profile& profile);

/// One of the times that each batch has, with a short name and a long one.
struct NamedTimes {
  std::string_view label;
  std::string_view title;
  const Distribution* distribution;
  double BatchProfile::*of_batch;
};

/// The kinds of time for a batch that the profile has measured.
std::vector<NamedTimes> times_of(const Profile& profile);

}  // namespace headrace::detail
