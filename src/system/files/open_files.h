#pragma once

#include <cstddef>

namespace headrace::detail {

/// How many files the process may have open at once. One data set or loader takes only a part.
std::size_t open_file_limit();

}  // namespace headrace::detail
