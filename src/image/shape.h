#pragma once

#include <cstdint>
#include <span>

#include "src/image/view.h"

namespace headrace::detail {

/// The last two axes of an image's shape. Throws `BadImage` if one is too long.
Size image_size(std::span<const std::int64_t> shape);

/// An image of two axes has one channel.
inline std::int64_t channels_of(std::span<const std::int64_t> shape) {
  return shape.size() == 3 ? shape[0] : 1;
}

/// Whether it looks like (height, width, channel). Where both ends could be the channels, they are
/// taken to be first.
bool ends_in_channels(std::span<const std::int64_t> shape);

}  // namespace headrace::detail
