#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace headrace::detail {

/// Reads a number as stored files hold it, from any alignment.
template <typename T>
T load_little_endian(const std::uint8_t* from) {
  std::array<std::uint8_t, sizeof(T)> bytes{};
  std::copy_n(from, bytes.size(), bytes.begin());
  if (std::endian::native == std::endian::big) std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

/// Returns the end of what it wrote.
template <typename T>
std::uint8_t* store_little_endian(T value, std::uint8_t* to) {
  auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof(T)>>(value);
  if (std::endian::native == std::endian::big) std::ranges::reverse(bytes);
  return std::ranges::copy(bytes, to).out;
}

}  // namespace headrace::detail
