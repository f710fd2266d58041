#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "headrace/float16.h"

namespace headrace {

/// The type of a tensor's elements. Later releases may add to the list.
enum class DType {
  uint8,
  int8,
  uint16,
  int16,
  uint32,
  int32,
  uint64,
  int64,
  float32,
  float64,
  float16,
  bfloat16,
  boolean
};

/// The bytes in one element.
std::size_t size_of(DType dtype);

/// The name that NumPy and pipeline text use, such as "float32" or "bool".
std::string_view to_string(DType dtype);

/// The `DType` of the C++ type `T`.
template <typename T>
constexpr DType dtype_of() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8,
                "a tensor holds integers, floats, doubles, Float16, BFloat16 or bools");
  if (std::is_same_v<std::remove_cv_t<T>, bool>) return DType::boolean;
  constexpr bool is_signed = std::is_signed_v<T>;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DType::float32 : DType::float64;
  if (sizeof(T) == 1) return is_signed ? DType::int8 : DType::uint8;
  if (sizeof(T) == 2) return is_signed ? DType::int16 : DType::uint16;
  if (sizeof(T) == 4) return is_signed ? DType::int32 : DType::uint32;
  return is_signed ? DType::int64 : DType::uint64;
}
template <>
constexpr DType dtype_of<Float16>() {
  return DType::float16;
}
template <>
constexpr DType dtype_of<BFloat16>() {
  return DType::bfloat16;
}

}  // namespace headrace
