#include <algorithm>

#include "headrace/tensor.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"

namespace headrace {
namespace {

using detail::fail;
using detail::shape_text;

Shape row_shape(const Tensor& shapes, std::size_t row) {
  const auto rank = static_cast<std::size_t>(shapes.shape()[1]);
  const auto lengths = shapes.values<std::int64_t>().subspan(row * rank, rank);
  return {lengths.begin(), lengths.end()};
}

}  // namespace

RaggedTensor RaggedTensor::from_rows(const std::vector<Tensor>& rows) {
  if (rows.empty()) fail<UsageError>("ragged tensor: it needs a row to take its type from");
  const DType dtype = rows[0].dtype();
  const std::size_t rank = rows[0].shape().size();
  std::vector<std::int64_t> shapes;
  std::size_t count = 0;
  for (const Tensor& row : rows) {
    if (row.dtype() != dtype || row.shape().size() != rank) {
      fail<UsageError>("ragged tensor: expected rows of {} and rank {}, got {} {}",
                       to_string(dtype), rank, to_string(row.dtype()), shape_text(row.shape()));
    }
    shapes.insert(shapes.end(), row.shape().begin(), row.shape().end());
    count += row.size();
  }
  Tensor values = detail::uninitialised_tensor(dtype, detail::with_rows(count, {}));
  auto next = values.bytes().begin();
  for (const Tensor& row : rows) next = std::ranges::copy(row.bytes(), next).out;
  return {values, Tensor(std::move(shapes), {std::ssize(rows), static_cast<std::int64_t>(rank)})};
}

RaggedTensor::RaggedTensor(Tensor values, const Tensor& shapes)
    : values_(std::move(values)), shapes_(shapes.clone()) {
  if (values_.shape().size() != 1 || shapes.shape().size() != 2 || shapes.dtype() != DType::int64) {
    fail<UsageError>("ragged tensor: expected a vector and an int64 matrix, got {} and {} {}",
                     shape_text(values_.shape()), to_string(shapes.dtype()),
                     shape_text(shapes.shape()));
  }
  offsets_ = Tensor(DType::int64, {shapes.shape()[0] + 1});
  std::size_t end = 0;
  for (std::size_t row = 0; row < rows() && end <= values_.size(); ++row) {
    end += detail::element_count(row_shape(shapes_, row));
    offsets_.values<std::int64_t>()[row + 1] = static_cast<std::int64_t>(end);
  }
  if (end != values_.size()) {
    fail<UsageError>("ragged tensor: the shapes do not add up to its {} values", values_.size());
  }
}

Tensor RaggedTensor::operator[](std::size_t row) const {
  if (row >= rows()) fail<UsageError>("ragged tensor: its {} rows have no row {}", rows(), row);
  return values_.part(offsets_.values<std::int64_t>()[row], row_shape(shapes_, row));
}

}  // namespace headrace
