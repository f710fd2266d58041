#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace headrace::detail {

inline constexpr std::uint64_t longest_member_path = 4096;

/// The path that unpacking would give a member of `archive`: no leading slash, "." or "..". One
/// that is too long or too deep is a `DataError`.
std::string member_path(std::string_view archive, std::string_view stored);

/// Whether a folder's listing would pass over the member, or a folder above it.
bool is_hidden_member(std::string_view path);

}  // namespace headrace::detail
