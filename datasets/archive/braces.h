#pragma once

#include <string>
#include <vector>

namespace headrace::detail {

/// The names that a pattern such as "{train,val}-{000..012}.tar" stands for, in a shell's order.
/// Other braces are taken as they are. More than 100,000 names are a `UsageError`, which starts
/// with `name`.
std::vector<std::string> expand_braces(const std::string& pattern,
                                       const std::string& name = "pattern");

}  // namespace headrace::detail
