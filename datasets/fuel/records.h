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

/// The rows of pixels that the pipeline needs; nothing if it needs all, or this is no uint8 image.
std::optional<Range> needed_rows(DType dtype, std::span<const std::int64_t> shape,
                                 const Fetch& fetch);

/// Reads those rows of the image that is at `offset`, one channel after another.
PixelWindow read_rows(const ByteSource& file, std::uint64_t offset,
                      std::span<const std::int64_t> shape, Range rows, const Fetch& fetch);

}  // namespace headrace::detail::fuel
