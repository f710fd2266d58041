#pragma once

#include <cstddef>
#include <cstdint>

#include "headrace/tensor.h"
#include "src/image/view.h"

namespace headrace::detail {

/// Copies an image to dense memory, in channel, height, width order.
void write_pixels(const ImageView& image, std::uint8_t* output);

/// Writes each byte's entry in `table`, which has 256 for each channel, in channel, height, width
/// order.
void write_pixels(const ImageView& image, const Tensor& table, std::byte* output);

/// Writes each byte's entry in `table`, in height, width, channel order.
void write_interleaved(const ImageView& image, const Tensor& table, std::byte* output);

}  // namespace headrace::detail
