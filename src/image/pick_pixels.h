#pragma once

#include <cstdint>
#include <span>

#include "src/image/view.h"

namespace headrace::detail {

/// Writes the pixels where some `rows` and `columns` cross, in channel, height, width order. Both
/// may repeat, and come in any order.
void pick_pixels(const ImageView& image, std::span<const int> rows, std::span<const int> columns,
                 std::uint8_t* output);

/// Writes `count` bytes, from `first` backwards.
void copy_backwards(const std::uint8_t* first, std::int64_t count, std::uint8_t* output);

}  // namespace headrace::detail
