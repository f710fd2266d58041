#pragma once

#include <cstddef>
#include <string_view>

namespace headrace {

/// Bytes, from text such as "4096", "64M", "1.5G" or "2GiB"; the units are powers of 1,024. Any
/// other text is a `UsageError` that names `option`.
std::size_t parse_size(std::string_view option, std::string_view text);

}  // namespace headrace
