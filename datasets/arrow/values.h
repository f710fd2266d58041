#pragma once

// A cell as one source of one example.

#include <cstddef>
#include <cstdint>
#include <span>

#include "datasets/arrow/plan.h"
#include "headrace/schema.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// One example's value, which points into the batch or into scratch memory.
struct SourceValue {
  std::span<const std::byte> bytes{};
  /// An array's shape. The axes within an empty one are `varying`.
  std::span<const std::int64_t> shape{};
  /// Whether the bytes are a file's path, and not its contents.
  bool is_path = false;
};

/// How a column's cells become values.
class ValueReader {
 public:
  ValueReader(const ArrowField& field, ArrowColumn::Role role);

  /// Whether its values are files or text, which have no shape of their own.
  bool gives_bytes() const { return gives_bytes_; }
  DType dtype() const { return dtype_; }

  /// What its type says of the shape.
  const Shape& shape() const { return shape_; }

  /// Both throw `BadCell`. The first is for arrays, and reads none of their elements.
  void read_shape(const ArrowCell& cell, std::span<std::int64_t> shape) const;
  SourceValue read(const ArrowCell& cell, Scratch& scratch) const;

 private:
  bool gives_files_;
  bool gives_bytes_;
  DType dtype_ = DType::uint8;
  Shape shape_;
};

/// Finds the axes on which all of a column's arrays agree.
class ShapeSurvey {
 public:
  explicit ShapeSurvey(Shape declared) : shape_(std::move(declared)), is_seen_(shape_.size()) {}

  void add(std::span<const std::int64_t> shape);
  const Shape& shape() const { return shape_; }

 private:
  Shape shape_;
  std::vector<bool> is_seen_;
};

}  // namespace headrace::detail
