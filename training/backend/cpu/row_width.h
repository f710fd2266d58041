#pragma once

#include <cstddef>
#include <type_traits>

namespace headrace::detail {

/// Calls `use(width)` with a constant for the narrow rows of linear models, to unroll their loops.
template <typename Use>
void with_width(std::size_t width, const Use& use) {
  if (width == 1) return use(std::integral_constant<std::size_t, 1>());
  if (width == 2) return use(std::integral_constant<std::size_t, 2>());
  use(width);
}

}  // namespace headrace::detail
