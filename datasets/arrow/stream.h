#pragma once

// Owners of what comes through Arrow's C interfaces, so that each struct is released exactly once.

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "datasets/arrow/cell.h"

namespace headrace::detail {

/// An `ArrowSchema`, an `ArrowArray` or an `ArrowArrayStream`. Arrow allows each to be moved.
template <typename Struct>
class ArrowOwner {
 public:
  ArrowOwner() = default;

  /// Takes over `given`, which may be null, and marks that as released.
  explicit ArrowOwner(Struct* given) {
    if (given == nullptr) return;
    held_ = *given;
    given->release = nullptr;
  }

  ArrowOwner(ArrowOwner&& other) noexcept : ArrowOwner(&other.held_) {}

  ~ArrowOwner() {
    if (is_live()) held_.release(&held_);
  }

  bool is_live() const { return held_.release != nullptr; }
  Struct* get() { return &held_; }

 private:
  Struct held_{};
};

/// Some rows of all the columns. A structure's members are the columns, and any other array is one.
class ArrowBatch {
 public:
  /// Throws `DataError` for `place` if the array is malformed.
  ArrowBatch(std::shared_ptr<const ArrowField> field, ArrowOwner<ArrowArray> array,
             std::string_view place);
  ArrowBatch(const ArrowBatch&) = delete;

  std::size_t size() const { return size_; }

  /// Each column's first cell.
  std::vector<ArrowCell> columns;

 private:
  std::shared_ptr<const ArrowField> field_;
  ArrowOwner<ArrowArray> array_;
  std::size_t size_ = 0;
};

/// Gives the batches of a stream in turn. What the stream reports is a `DataError` for `place`.
class ArrowStream {
 public:
  ArrowStream(ArrowOwner<ArrowArrayStream> stream, std::string place);

  /// The next batch that has rows; null at the end.
  std::unique_ptr<ArrowBatch> next();

 private:
  void expect_success(int code);

  ArrowOwner<ArrowArrayStream> stream_;
  std::string place_;
  std::shared_ptr<const ArrowField> field_;
};

}  // namespace headrace::detail
