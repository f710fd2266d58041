#pragma once

#include <cstddef>

#include "datasets/fuel/libhdf5.h"

namespace headrace::detail::fuel {

/// What the elements of an HDF5 array are.
struct Element {
  enum class Kind { number, sequence, fixed_text, varying_text };

  /// How numbers in the file differ from `dtype` in memory. Only libhdf5 converts `other` ones.
  enum class Encoding { native, swapped, other };

  Kind kind = Kind::number;
  /// The smallest type that holds the numbers, a sequence's too; uint8 for text.
  DType dtype = DType::uint8;
  Encoding encoding = Encoding::native;
  /// What one element takes in the file.
  std::size_t stored_bytes = 0;

  bool is_text() const { return kind == Kind::fixed_text || kind == Kind::varying_text; }
  bool is_integer() const { return kind == Kind::number && !is_floating(dtype); }
};

/// In the array, a sequence is only its length and its place in the file's global heap.
inline constexpr std::size_t heap_reference_bytes = 16;

/// A type that no tensor can hold is a `BadFile`.
Element describe_element(hid_t type);

}  // namespace headrace::detail::fuel
