#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace headrace::detail {

inline constexpr std::uint64_t longest_member_path = 4096;

/// The path that unpacking would give a member of `archive`: no leading slash, "." or "..". One
/// that is too long or too deep is a `DataError`.
std::string member_path(std::string_view archive, std::string_view stored);

/// Turns into UTF-8 the names whose encoding `archive` does not declare. They share one, which is
/// found from them all unless it is given. Returns it, or nothing if they are all ASCII.
std::string convert_member_names(std::string_view archive, std::span<std::string* const> names,
                                 std::string encoding);

/// Whether a folder's listing would pass over the member, or a folder above it.
bool is_hidden_member(std::string_view path);

}  // namespace headrace::detail
