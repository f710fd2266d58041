#pragma once

#include <cstddef>
#include <cstdint>

#include "src/base/core/elements.h"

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

/// The most that one example of one source may take.
inline constexpr std::uint64_t largest_example = std::uint64_t{1} << 30;

/// What libhdf5 says of an array, beside its shape.
struct ArrayFacts {
  Element element{};
  std::size_t stored_row_bytes = 0;
  /// The size of the file that holds it.
  std::uint64_t file_bytes = 0;
};

}  // namespace headrace::detail::fuel
