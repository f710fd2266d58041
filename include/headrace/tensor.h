#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "headrace/dtype.h"

namespace headrace {

/// The length of each axis, outermost first; a scalar has none.
using Shape = std::vector<std::int64_t>;

/// A dense, row-major array. Copies are cheap and share the elements, which live as long as any
/// copy does.
class Tensor {
 public:
  /// An empty float32 vector.
  Tensor() = default;

  /// New elements, all zero.
  Tensor(DType dtype, Shape shape);

  /// Shares `data` without a copy; it must be aligned for `dtype` and large enough for `shape`.
  Tensor(DType dtype, Shape shape, std::shared_ptr<void> data);

  /// Takes over `values`, whose count must match `shape`.
  template <typename T>
  Tensor(std::vector<T> values, Shape shape) {
    const auto count = static_cast<std::int64_t>(values.size());
    if constexpr (std::is_same_v<T, bool>) {
      // Such a vector holds bits, so they are copied.
      *this = Tensor(DType::boolean, {count}).reshape(std::move(shape));
      std::copy(values.begin(), values.end(), static_cast<bool*>(data_.get()));
    } else {
      const auto owner = std::make_shared<std::vector<T>>(std::move(values));
      *this = Tensor(dtype_of<T>(), {count}, {owner, owner->data()}).reshape(std::move(shape));
    }
  }

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }

  /// The number of elements.
  std::size_t size() const { return size_; }

  /// The elements in row-major order; a `T` that does not match `dtype()` is a `UsageError`.
  template <typename T>
  std::span<const T> values() const {
    return {static_cast<const T*>(data_as(dtype_of<T>())), size_};
  }
  template <typename T>
  std::span<T> values() {
    return {static_cast<T*>(data_as(dtype_of<T>())), size_};
  }

  std::span<const std::byte> bytes() const;
  std::span<std::byte> bytes();

  /// The same elements under another shape.
  Tensor reshape(Shape shape) const;

  /// One slice along the first axis, sharing its elements.
  Tensor operator[](std::size_t row) const;

  /// A tensor with equal elements of its own.
  Tensor clone() const;

  /// Whether the types, the shapes and all the bytes are the same.
  friend bool operator==(const Tensor& left, const Tensor& right);

 private:
  friend class RaggedTensor;

  void* data_as(DType dtype) const;
  Tensor part(std::size_t first_element, Shape shape) const;

  DType dtype_ = DType::float32;
  Shape shape_ = {0};
  std::size_t size_ = 0;
  std::shared_ptr<void> data_;
};

/// Rows of one type and rank but different shapes, stored end to end. Copies share the elements.
class RaggedTensor {
 public:
  /// Shares `values`, a vector, and cuts it into rows by `shapes`, int64 of (rows, rank).
  RaggedTensor(Tensor values, const Tensor& shapes);

  /// Copies `rows`, of which there must be at least one.
  static RaggedTensor from_rows(const std::vector<Tensor>& rows);

  DType dtype() const { return values_.dtype(); }
  std::size_t rows() const { return offsets_.size() - 1; }

  /// Every row's elements, as one vector.
  const Tensor& values() const { return values_; }

  /// Int64 of (rows + 1): where each row starts in `values()`, and where the last one ends.
  const Tensor& offsets() const { return offsets_; }

  /// Int64 of (rows, rank).
  const Tensor& shapes() const { return shapes_; }

  /// One row, sharing its elements.
  Tensor operator[](std::size_t row) const;

  friend bool operator==(const RaggedTensor& left, const RaggedTensor& right) = default;

 private:
  Tensor values_;
  Tensor shapes_;
  Tensor offsets_;
};

}  // namespace headrace
