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

}  // namespace headrace::detail
