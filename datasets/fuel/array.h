#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "datasets/fuel/element.h"
#include "datasets/fuel/hdf5_file.h"
#include "datasets/fuel/layout.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail::fuel {

/// What HDF5 calls a dataset, as libhdf5 reads it: a row an example. Any threads may call it, and
/// take turns in the library. Throws `BadFile`.
class Array {
 public:
  Array(const std::shared_ptr<Hdf5File>& file, const ArrayPath& path);

  const Element& element() const { return facts_.element; }

  /// The whole array's shape, with the rows as its first axis.
  const Shape& shape() const { return shape_; }
  std::uint64_t rows() const { return shape_[0]; }

  /// A text of fixed length is one more axis, of bytes.
  const Shape& row_shape() const { return row_shape_; }
  std::size_t stored_row_bytes() const { return facts_.stored_row_bytes; }

  /// Throws unless the file is large enough to hold `count` rows, so that a false size never
  /// becomes an allocation.
  void check_plausible(std::uint64_t count) const;

  /// Throws if not even libhdf5 can read the array.
  void check_storage() const { file_->ask({Question::Kind::placement}, path_); }

  /// Nothing if the array is for libhdf5 to read. It checks the storage, and, unless the rows are
  /// in other files, that `wanted` of them are plausible.
  std::optional<Layout> find_layout(std::uint64_t wanted) const;

  /// The chunk that starts at `row`. It takes time in proportion to their number.
  Chunk find_chunk(std::uint64_t row) const;

  /// Reads numbers, converted to `dtype`, or texts of fixed length.
  void read(RowRange range, DType dtype, std::byte* output) const;
  Tensor read(const Rows& wanted, DType dtype) const;

  std::span<std::uint8_t> read_sequence(std::uint64_t row, Scratch& scratch) const;

  /// The dimension scale `shapes` that is attached to this array.
  std::optional<Array> find_shapes() const;

 private:
  Array(std::shared_ptr<Hdf5File> file, ArrayPath path, Message facts);

  std::shared_ptr<Hdf5File> file_;
  ArrayPath path_;
  ArrayFacts facts_;
  Shape shape_;
  Shape row_shape_;
};

}  // namespace headrace::detail::fuel
