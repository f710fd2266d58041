#pragma once

#include <cstddef>
#include <string>

namespace headrace::detail {

/// As in "1.5 MiB".
std::string size_text(std::size_t bytes);

}  // namespace headrace::detail
