#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace headrace {

/// The type of a tensor's elements. Later releases may add to the list.
enum class DType { uint8, int8, uint16, int16, uint32, int32, uint64, int64, float32, float64 };

/// The bytes in one element.
std::size_t size_of(DType dtype);

/// The name that NumPy and pipeline text use, such as "float32".
std::string_view to_string(DType dtype);

/// The `DType` of the C++ type `T`.
template <typename T>
constexpr DType dtype_of() {
  static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8,
                "a tensor holds integers, floats or doubles");
  constexpr bool is_signed = std::is_signed_v<T>;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DType::float32 : DType::float64;
  if (sizeof(T) == 1) return is_signed ? DType::int8 : DType::uint8;
  if (sizeof(T) == 2) return is_signed ? DType::int16 : DType::uint16;
  if (sizeof(T) == 4) return is_signed ? DType::int32 : DType::uint32;
  return is_signed ? DType::int64 : DType::uint64;
}

}  // namespace headrace
