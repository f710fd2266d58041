#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "headrace/batch.h"
#include "headrace/schema.h"

namespace headrace::detail {

/// An array of its source's type, in memory that someone else keeps.
struct ArrayRecord {
  const std::byte* data = nullptr;
  std::span<const std::int64_t> shape;

  std::size_t elements() const;
};

inline ArrayRecord record_of(const Tensor& tensor) {
  return {tensor.bytes().data(), tensor.shape()};
}

ArrayRecord row_of(const Source& source, std::size_t row);

/// One row as a tensor, which shares its elements with the source.
Tensor row_tensor(const Source& source, std::size_t row);

DType element_type(const Source& source);

/// What a source's elements take.
std::size_t bytes_of(const Source& source);

/// Copies rows, of which there may be none, into a source as batches hold it. They must fit `spec`,
/// and have one shape unless it is ragged.
Source gather(const SourceSpec& spec, std::span<const ArrayRecord> rows);

}  // namespace headrace::detail
