#pragma once

#include <cstddef>

namespace headrace {

/// Sizes in bytes, as in `256_MiB`, after `using namespace headrace::literals`.
inline namespace literals {

constexpr std::size_t operator""_KiB(unsigned long long count) {
  return count << 10;
}

constexpr std::size_t operator""_MiB(unsigned long long count) {
  return count << 20;
}

constexpr std::size_t operator""_GiB(unsigned long long count) {
  return count << 30;
}

}  // namespace literals
}  // namespace headrace
