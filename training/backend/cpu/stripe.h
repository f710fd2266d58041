#pragma once

#include <algorithm>
#include <cstddef>

namespace headrace::detail {

/// The indices from `begin` up to, but without, `end`.
struct Stripe {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - begin; }
};

inline std::size_t parts_in(std::size_t count, std::size_t part_size) {
  return (count + part_size - 1) / part_size;
}

inline Stripe part_of(std::size_t count, std::size_t part_size, std::size_t part) {
  return {part * part_size, std::min((part + 1) * part_size, count)};
}

}  // namespace headrace::detail
