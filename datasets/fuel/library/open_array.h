#pragma once

#include <optional>
#include <string>

#include "datasets/fuel/element.h"
#include "datasets/fuel/library/libhdf5.h"
#include "datasets/fuel/messages.h"

namespace headrace::detail::fuel {

/// An array that libhdf5 has open. Throws `BadFile`.
class OpenArray {
 public:
  /// Nothing for a scale that is not there.
  static std::optional<OpenArray> find(hid_t file, const ArrayPath& path);

  hid_t id() const { return array_.get(); }
  const ArrayFacts& facts() const { return facts_; }

  /// The whole array's shape, with the rows as its first axis.
  const Shape& shape() const { return shape_; }
  std::uint64_t rows() const { return shape_[0]; }
  std::size_t stored_row_bytes() const { return facts_.stored_row_bytes; }

  /// Reads numbers, converted to `dtype`, or texts of fixed length.
  std::string read(RowRange range, DType dtype) const;

  std::string read_sequence(std::uint64_t row) const;

 private:
  explicit OpenArray(Handle object);

  void read_as(RowRange range, hid_t type, void* output) const;

  Handle array_;
  Handle type_;
  ArrayFacts facts_;
  Shape shape_;
  /// The rows that libhdf5 goes through to read any one of them.
  std::uint64_t rows_per_chunk_ = 1;
};

}  // namespace headrace::detail::fuel
