#pragma once

// Reading Arrow's buffers. `check_array` looks once at all that takes constant time, and each
// offset or index is checked when it is followed.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

#include "datasets/arrow/field.h"

namespace headrace::detail {

/// Why a cell cannot be used, as in "is null". Whoever knows its row and its column makes a
/// `DataError` of it.
class BadCell : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  [[noreturn]] void refuse(std::string_view place, std::size_t row, std::string_view column) const;
};

/// Throws `BadCell` unless an array has the buffers and the children that its type needs.
void check_array(const ArrowField& field, const ArrowArray* array);

/// One cell of a checked array, which must outlive it. Its functions throw `BadCell`.
struct ArrowCell {
  const ArrowField* field = nullptr;
  const ArrowArray* array = nullptr;
  /// The cell's place, without the array's own offset.
  std::int64_t index = 0;

  ArrowField::Type type() const { return field->type; }

  /// The cell that is `count` further on.
  ArrowCell operator+(std::int64_t count) const { return {field, array, index + count}; }

  bool is_null() const;

  /// For a dictionary's index that is not null, the value that it stands for. Otherwise itself.
  ArrowCell value() const;

  /// One of a structure's members.
  ArrowCell member(std::size_t number) const;

  /// A list's first element, and the number of its elements.
  std::pair<ArrowCell, std::int64_t> elements() const;

  /// The contents of a cell of text or bytes.
  std::string_view bytes() const;

  bool flag() const;

  /// An integer's value, a date's ticks or a dictionary's index. It wraps around past int64.
  std::int64_t integer() const;

  /// Asks the processor for a number, a dictionary's index, or the bounds of text.
  void prefetch() const;

  /// Where a number of `size` bytes is. It need not be aligned.
  const std::byte* address(std::size_t size) const {
    return static_cast<const std::byte*>(array->buffers[1]) + (array->offset + index) * size;
  }

  template <typename T>
  T load() const {
    T stored{};
    std::memcpy(&stored, address(sizeof stored), sizeof stored);
    return stored;
  }
};

}  // namespace headrace::detail
