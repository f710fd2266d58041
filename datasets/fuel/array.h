#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "datasets/fuel/element.h"
#include "datasets/fuel/rows.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail::fuel {

/// The most that one example of one source may take.
inline constexpr std::uint64_t largest_example = std::uint64_t{1} << 30;

/// What HDF5 calls a dataset, as libhdf5 reads it: a row an example. It keeps its file open. Any
/// threads may call it, and take turns in the library. Throws `BadFile`.
class Array {
 public:
  Array(hid_t file, const std::string& name);
  explicit Array(Handle object);

  hid_t id() const { return array_.get(); }
  const Element& element() const { return element_; }

  /// With the rows as its first axis.
  const Shape& shape() const { return shape_; }
  std::uint64_t rows() const { return shape_[0]; }

  /// A text of fixed length is one more axis, of bytes.
  const Shape& row_shape() const { return row_shape_; }
  std::size_t stored_row_bytes() const { return stored_row_bytes_; }

  /// Throws unless the file is large enough to hold `count` rows, so that a false size never
  /// becomes an allocation.
  void check_plausible(std::uint64_t count) const;

  /// Reads numbers, converted to `dtype`, or texts of fixed length.
  void read(RowRange range, DType dtype, std::byte* output) const;
  Tensor read(const Rows& wanted, DType dtype) const;

  std::span<std::uint8_t> read_sequence(std::uint64_t row, Scratch& scratch) const;

  /// The dimension scale called `name` that is attached to this array.
  std::optional<Array> find_scale(std::string_view name) const;

 private:
  void read_as(RowRange range, hid_t type, void* output) const;

  Handle array_;
  Handle type_;
  Element element_;
  Shape shape_;
  Shape row_shape_;
  std::size_t stored_row_bytes_ = 0;
};

}  // namespace headrace::detail::fuel
