#pragma once

#include <cstddef>
#include <string_view>

namespace headrace {

/// Units for sizes in bytes, as in `256 * hr::MiB`.
inline constexpr std::size_t KiB = std::size_t{1} << 10;
inline constexpr std::size_t MiB = std::size_t{1} << 20;
inline constexpr std::size_t GiB = std::size_t{1} << 30;

/// Bytes, from text such as "4096", "64M", "1.5G" or "2GiB"; the units are powers of 1,024. Any
/// other text is a `UsageError` that names `option`.
std::size_t parse_size(std::string_view option, std::string_view text);

}  // namespace headrace
