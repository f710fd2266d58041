#pragma once

#include <span>
#include <string>
#include <string_view>

namespace headrace::detail {

/// "a, b and c".
std::string list_text(std::span<const std::string_view> names);

/// Says that `name` is no known `kind` of thing, with the nearest of `known`, and all of them
/// unless the nearest is plainly what was meant.
std::string unknown_name(std::string_view kind, std::string_view name,
                         std::span<const std::string_view> known);

}  // namespace headrace::detail
