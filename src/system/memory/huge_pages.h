#pragma once

#include <cstddef>

namespace headrace::detail {

inline constexpr std::size_t huge_page = 2 << 20;

/// Only for those that lie wholly inside the memory, so that it takes no more than before.
void ask_for_huge_pages(void* memory, std::size_t bytes);

}  // namespace headrace::detail
