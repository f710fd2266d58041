#include "src/base/core/rows.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "src/base/core/elements.h"

namespace headrace::detail {

std::size_t ArrayRecord::elements() const {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

ArrayRecord row_of(const Source& source, std::size_t row) {
  if (const auto* dense = std::get_if<Tensor>(&source.data)) {
    const auto bytes = dense->bytes();
    return {bytes.data() + bytes.size() / dense->shape()[0] * row,
            std::span(dense->shape()).subspan(1)};
  }
  const auto& ragged = std::get<RaggedTensor>(source.data);
  const std::size_t rank = ragged.shapes().shape()[1];
  const std::size_t offset = ragged.offsets().values<std::int64_t>()[row];
  return {ragged.values().bytes().data() + offset * size_of(ragged.dtype()),
          ragged.shapes().values<std::int64_t>().subspan(row * rank, rank)};
}

Tensor row_tensor(const Source& source, std::size_t row) {
  return std::visit([row](const auto& rows) { return rows[row]; }, source.data);
}

DType element_type(const Source& source) {
  return std::visit([](const auto& data) { return data.dtype(); }, source.data);
}

std::size_t bytes_of(const Source& source) {
  if (const auto* dense = std::get_if<Tensor>(&source.data)) return dense->bytes().size();
  return std::get<RaggedTensor>(source.data).values().bytes().size();
}

namespace {

/// Flat for a ragged source.
Shape gathered_shape(const SourceSpec& spec, std::span<const ArrayRecord> rows) {
  if (spec.is_ragged()) {
    std::size_t elements = 0;
    for (const ArrayRecord& row : rows) elements += row.elements();
    return with_rows(elements, {});
  }
  const std::span<const std::int64_t> lengths =
      rows.empty() ? std::span(spec.shape) : rows[0].shape;
  Shape shape(lengths.size() + 1, std::ssize(rows));
  std::ranges::replace_copy(lengths, shape.begin() + 1, varying, 0);
  return shape;
}

}  // namespace

Source gather(const SourceSpec& spec, std::span<const ArrayRecord> rows) {
  Tensor values = uninitialised_tensor(spec.dtype, gathered_shape(spec, rows));
  const std::size_t element_size = size_of(spec.dtype);
  std::byte* next = values.bytes().data();
  for (const ArrayRecord& row : rows) {
    next = std::copy_n(row.data, row.elements() * element_size, next);
  }

  if (!spec.is_ragged()) return {spec.name, std::move(values)};
  Tensor shapes(DType::int64, {std::ssize(rows), std::ssize(spec.shape)});
  auto length = shapes.values<std::int64_t>().begin();
  for (const ArrayRecord& row : rows) length = std::ranges::copy(row.shape, length).out;
  return {spec.name, RaggedTensor(std::move(values), shapes)};
}

}  // namespace headrace::detail
