#pragma once

// Opt-in: a program that includes this finds Eigen itself.

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include <Eigen/Core>

#include "headrace/tensor.h"

namespace headrace {

/// Eigen's own floats of 16 bits view a tensor of float16 or bfloat16.
template <>
constexpr DType dtype_of<Eigen::half>() {
  return DType::float16;
}
template <>
constexpr DType dtype_of<Eigen::bfloat16>() {
  return DType::bfloat16;
}

/// Eigen's matrices are column-major unless told otherwise, and tensors are row-major.
template <typename T>
using RowMajorMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

namespace detail {

template <typename Matrix, typename Element>
Eigen::Map<Matrix> map_rows(Element* elements, const Shape& shape) {
  Eigen::Index columns = 1;
  for (std::size_t axis = 1; axis < shape.size(); ++axis) columns *= shape[axis];
  return {elements, shape.empty() ? 1 : shape[0], columns};
}

}  // namespace detail

/// A view with a row for each slice along the first axis, so of a batch, for each example. It owns
/// nothing: keep the tensor or its batch. A `T` that does not match the tensor is a `UsageError`.
template <typename T>
Eigen::Map<const RowMajorMatrix<T>> as_matrix(const Tensor& tensor) {
  return detail::map_rows<const RowMajorMatrix<T>>(tensor.values<T>().data(), tensor.shape());
}
template <typename T>
Eigen::Map<RowMajorMatrix<T>> as_matrix(Tensor& tensor) {
  return detail::map_rows<RowMajorMatrix<T>>(tensor.values<T>().data(), tensor.shape());
}

/// All of a tensor's elements as one column, which shares them.
template <typename T>
Eigen::Map<const Eigen::VectorX<T>> as_vector(const Tensor& tensor) {
  return {tensor.values<T>().data(), static_cast<Eigen::Index>(tensor.size())};
}
template <typename T>
Eigen::Map<Eigen::VectorX<T>> as_vector(Tensor& tensor) {
  return {tensor.values<T>().data(), static_cast<Eigen::Index>(tensor.size())};
}

/// A view could outlive a temporary's elements: give the tensor a name.
template <typename T>
void as_matrix(const Tensor&& tensor) = delete;
template <typename T>
void as_vector(const Tensor&& tensor) = delete;

/// Takes over a vector, or a row-major matrix or array; with `std::move`, nothing is copied.
template <typename Plain>
  requires std::is_base_of_v<Eigen::PlainObjectBase<Plain>, Plain> &&
           (Plain::IsVectorAtCompileTime != 0 || Plain::IsRowMajor != 0)
Tensor from_eigen(Plain matrix) {
  Shape shape = {matrix.rows(), matrix.cols()};
  if (Plain::IsVectorAtCompileTime) shape = {matrix.size()};
  const auto owner = std::make_shared<Plain>(std::move(matrix));
  return {dtype_of<typename Plain::Scalar>(), std::move(shape), {owner, owner->data()}};
}

}  // namespace headrace
