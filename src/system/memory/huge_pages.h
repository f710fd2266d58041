#pragma once

#include <cstddef>

namespace headrace::detail {

inline constexpr std::size_t huge_page = 2 << 20;

/// Asks only for the huge pages that lie wholly inside the memory, so that it takes no more room.
void ask_for_huge_pages(void* memory, std::size_t bytes);

}  // namespace headrace::detail
