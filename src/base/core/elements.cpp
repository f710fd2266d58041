#include "src/base/core/elements.h"

#include <algorithm>
#include <new>
#include <utility>

#include "headrace/literals.h"
#include "headrace/schema.h"
#include "src/base/core/current.h"
#include "src/base/core/fail.h"

namespace headrace {

std::size_t size_of(DType dtype) {
  return detail::visit_dtype(dtype, [](auto zero) { return sizeof(zero); });
}

std::string_view to_string(DType dtype) {
  return detail::dtype_names.at(static_cast<std::size_t>(dtype));
}

namespace detail {

std::size_t element_count(const Shape& shape) {
  // Leaves room to multiply by an element's size, and to add a few such products.
  constexpr std::size_t most = std::size_t{1} << 56;
  std::size_t count = 1;
  for (const std::int64_t length : shape) {
    if (length < 0) fail<UsageError>("tensor: the shape {} has a negative axis", shape_text(shape));
    if (__builtin_mul_overflow(count, length, &count) || count > most) {
      fail<UsageError>("tensor: the shape {} is too large", shape_text(shape));
    }
  }
  return count;
}

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const std::int64_t length : shape) {
    if (!text.empty()) text += ", ";
    text += length == varying ? "?" : std::to_string(length);
  }
  return "(" + text + ")";
}

bool fits(std::span<const std::int64_t> declared, std::span<const std::int64_t> shape) {
  return std::ranges::equal(declared, shape, [](std::int64_t allowed, std::int64_t length) {
    return allowed == varying || allowed == length;
  });
}

Shape with_rows(std::size_t rows, const Shape& shape) {
  Shape result(shape.size() + 1, static_cast<std::int64_t>(rows));
  std::copy(shape.begin(), shape.end(), result.begin() + 1);
  return result;
}

bool is_large_block([[maybe_unused]] std::size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
  return false;
#else
  return bytes >= 64_KiB;
#endif
}

void AlignedDelete::operator()(std::byte* memory) const {
  if (allocator != nullptr) return allocator->deallocate(memory, bytes);
  ::operator delete(memory, std::align_val_t{alignment});
}

AlignedBytes allocate_aligned(std::size_t bytes) {
  LargeAllocator* allocator = is_large_block(bytes) ? Current<LargeAllocator>::get() : nullptr;
  if (allocator != nullptr) {
    return {allocator->allocate(bytes), AlignedDelete{allocator->shared_from_this(), bytes}};
  }
  return AlignedBytes(static_cast<std::byte*>(::operator new(bytes, std::align_val_t{alignment})));
}

Tensor uninitialised_tensor(DType dtype, Shape shape) {
  AlignedBytes memory = allocate_aligned(byte_count(dtype, shape));
  return {dtype, std::move(shape), std::move(memory)};
}

}  // namespace detail
}  // namespace headrace
