#include "headrace/tensor.h"

#include <algorithm>
#include <cstring>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"

namespace headrace {

using detail::element_count;
using detail::fail;
using detail::shape_text;

Tensor::Tensor(DType dtype, Shape shape)
    : Tensor(detail::uninitialised_tensor(dtype, std::move(shape))) {
  std::ranges::fill(bytes(), std::byte{0});
}

Tensor::Tensor(DType dtype, Shape shape, std::shared_ptr<void> data)
    : dtype_(dtype),
      shape_(std::move(shape)),
      size_(element_count(shape_)),
      data_(std::move(data)) {
  if (data_ == nullptr && size_ > 0) {
    fail<UsageError>("tensor: the data for the shape {} is null", shape_text(shape_));
  }
  if (reinterpret_cast<std::uintptr_t>(data_.get()) % size_of(dtype) != 0) {
    fail<UsageError>("tensor: the data is not aligned for {}", to_string(dtype));
  }
}

std::span<const std::byte> Tensor::bytes() const {
  return {static_cast<const std::byte*>(data_.get()), size_ * size_of(dtype_)};
}

std::span<std::byte> Tensor::bytes() {
  return {static_cast<std::byte*>(data_.get()), size_ * size_of(dtype_)};
}

Tensor Tensor::reshape(Shape shape) const {
  if (element_count(shape) != size_) {
    fail<UsageError>("tensor: {} elements do not make the shape {}", size_, shape_text(shape));
  }
  return part(0, std::move(shape));
}

Tensor Tensor::operator[](std::size_t row) const {
  if (shape_.empty() || row >= static_cast<std::size_t>(shape_[0])) {
    fail<UsageError>("tensor: the shape {} has no row {}", shape_text(shape_), row);
  }
  return part(row * (size_ / shape_[0]), Shape(shape_.begin() + 1, shape_.end()));
}

Tensor Tensor::clone() const {
  Tensor copy = detail::uninitialised_tensor(dtype_, shape_);
  std::ranges::copy(bytes(), copy.bytes().begin());
  return copy;
}

bool operator==(const Tensor& left, const Tensor& right) {
  if (left.dtype_ != right.dtype_ || left.shape_ != right.shape_) return false;
  return left.size_ == 0 ||
         std::memcmp(left.data_.get(), right.data_.get(), left.bytes().size()) == 0;
}

void* Tensor::data_as(DType dtype) const {
  if (dtype != dtype_) {
    fail<UsageError>("tensor: its values are {}, not {}", to_string(dtype_), to_string(dtype));
  }
  return data_.get();
}

Tensor Tensor::part(std::size_t first_element, Shape shape) const {
  std::byte* first = static_cast<std::byte*>(data_.get()) + first_element * size_of(dtype_);
  return {dtype_, std::move(shape), {data_, first}};
}

}  // namespace headrace
