#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// Of different labels, one that shows them to be sets of tags, as "rust scab" does beside "rust"
/// and "scab". Nothing if each may well be one class's name, as "tiger shark" is beside "tiger".
std::optional<std::size_t> find_several_tags(std::span<const std::string> labels);

/// Whether they can be nothing else: one is written as a list, or two have the same tags in
/// another order.
bool are_plainly_tags(std::span<const std::string> labels);

/// Where no label has a comma, a semicolon or a bar, and none is in brackets, spaces part its tags.
bool has_tag_separator(std::string_view label);

/// The tags in a label, without brackets, quotes and the spaces around them.
std::vector<std::string_view> split_tags(std::string_view label, bool at_spaces);

}  // namespace headrace::detail
