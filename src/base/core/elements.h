#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "headrace/tensor.h"

namespace headrace {
namespace detail {

/// An element of a bool tensor. Files and other libraries may store any byte but 0 for true, and
/// reading that as a `bool` would be undefined.
class Boolean {
 public:
  Boolean() = default;
  explicit Boolean(double value) : byte_(value != 0 ? 1 : 0) {}

  operator int() const { return byte_ != 0 ? 1 : 0; }

 private:
  std::uint8_t byte_ = 0;
};

}  // namespace detail

template <>
constexpr DType dtype_of<detail::Boolean>() {
  return DType::boolean;
}

}  // namespace headrace

namespace headrace::detail {

/// In the order of `DType`'s values.
inline constexpr std::array<std::string_view, 13> dtype_names = {
    "uint8", "int8",    "uint16",  "int16",   "uint32",   "int32", "uint64",
    "int64", "float32", "float64", "float16", "bfloat16", "bool"};

/// Calls `function` with a zero of the C++ type that `dtype` stands for. For float16, bfloat16 and
/// bool that is a class, which converts to a number and can be cast from one.
template <typename Function>
decltype(auto) visit_dtype(DType dtype, const Function& function) {
  // clang-format off
  switch (dtype) {
    case DType::uint8: return function(std::uint8_t{});
    case DType::int8: return function(std::int8_t{});
    case DType::uint16: return function(std::uint16_t{});
    case DType::int16: return function(std::int16_t{});
    case DType::uint32: return function(std::uint32_t{});
    case DType::int32: return function(std::int32_t{});
    case DType::uint64: return function(std::uint64_t{});
    case DType::int64: return function(std::int64_t{});
    case DType::float32: return function(float{});
    case DType::float16: return function(Float16{});
    case DType::bfloat16: return function(BFloat16{});
    case DType::boolean: return function(Boolean{});
    case DType::float64: break;
  }
  // clang-format on
  return function(double{});
}

template <typename T>
inline constexpr bool is_short_float = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

/// Whether it is one of the floats that transformers compute in; those of 16 bits only hold
/// results.
inline bool is_float32_or_64(DType dtype) {
  return dtype == DType::float32 || dtype == DType::float64;
}

inline bool is_floating(DType dtype) {
  return is_float32_or_64(dtype) || dtype == DType::float16 || dtype == DType::bfloat16;
}

/// The product of the axes. A negative axis, or a product past any memory, is a `UsageError`.
std::size_t element_count(const Shape& shape);

inline std::size_t byte_count(DType dtype, const Shape& shape) {
  return size_of(dtype) * element_count(shape);
}

/// As in "(3, ?, ?)".
std::string shape_text(const Shape& shape);

/// Whether a shape is one that `declared`, whose axes may be varying, allows.
bool fits(std::span<const std::int64_t> declared, std::span<const std::int64_t> shape);

/// `shape` with an axis of `rows` in front.
Shape with_rows(std::size_t rows, const Shape& shape);

/// Stands in for malloc where a block is large, on a thread for which it is `Current`. It must be
/// owned by a `shared_ptr`, which each of its blocks shares.
class LargeAllocator : public std::enable_shared_from_this<LargeAllocator> {
 public:
  virtual ~LargeAllocator() = default;

  virtual std::byte* allocate(std::size_t bytes) = 0;

  /// On any thread.
  virtual void deallocate(std::byte* memory, std::size_t bytes) noexcept = 0;
};

/// Whether a block is worth whole pages of its own. Under AddressSanitizer none is, since that
/// guards only what malloc gives.
bool is_large_block(std::size_t bytes);

struct AlignedDelete {
  /// Null for malloc.
  std::shared_ptr<LargeAllocator> allocator{};
  std::size_t bytes = 0;

  void operator()(std::byte* memory) const;
};
using AlignedBytes = std::unique_ptr<std::byte, AlignedDelete>;

/// What `allocate_aligned` aligns to: a cache line, and the widest vector.
inline constexpr std::size_t alignment = 64;

/// Uninitialised memory.
AlignedBytes allocate_aligned(std::size_t bytes);

/// A tensor whose elements the caller must all write.
Tensor uninitialised_tensor(DType dtype, Shape shape);

}  // namespace headrace::detail
