#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

#include "headrace/storage.h"
#include "headrace/tensor.h"

namespace headrace::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// What the start of a .npy file says.
struct NpyHeader {
  /// As it is delivered: bool is uint8, and float16 is float32.
  DType dtype = DType::uint8;
  /// The bytes of one element, as it is stored.
  std::size_t width = 1;
  bool is_swapped = false;
  bool is_fortran = false;
  Shape shape{};
  /// The bytes before the elements.
  std::size_t length = 0;

  auto operator<=>(const NpyHeader&) const = default;
};

/// How much of a file's start `read_npy_header` reads, if the file is that long. `start` is what is
/// known of it; given more, the answer may grow once.
std::uint64_t npy_header_bytes(std::string_view start);

/// Reads the header of the .npy file that fills `size` bytes from `offset` on, and checks that the
/// elements fill the rest. Throws a `DataError` for `place`.
NpyHeader read_npy_header(const ByteSource& file, std::uint64_t offset, std::uint64_t size,
                          std::string_view place);

}  // namespace headrace::detail
