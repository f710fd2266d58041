#pragma once

#include <optional>
#include <span>
#include <string>

namespace headrace::detail {

/// Of different labels, one that shows them to be sets of tags, as "rust scab" does beside "rust"
/// and "scab". Nothing if each may well be one class's name, as "tiger shark" is beside "tiger".
std::optional<std::size_t> find_several_tags(std::span<const std::string> labels);

}  // namespace headrace::detail
