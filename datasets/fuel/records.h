#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "datasets/fuel/element.h"
#include "src/stream/reader.h"

namespace headrace::detail::fuel {

/// Turns numbers as they are in the file into native ones, in place.
void make_native(std::span<std::uint8_t> bytes, const Element& element);

inline ArrayRecord array_record(std::span<const std::uint8_t> bytes,
                                std::span<const std::int64_t> shape) {
  return {reinterpret_cast<const std::byte*>(bytes.data()), shape};
}

/// Whether some rows of such an array can be read without the rest.
bool is_byte_image(DType dtype, std::span<const std::int64_t> shape);

/// Reads some rows of the image of bytes that is at `offset`, one channel after another.
Record read_rows(const ByteSource& file, std::uint64_t offset, std::span<const std::int64_t> shape,
                 Range rows, const Fetch& fetch);

}  // namespace headrace::detail::fuel
