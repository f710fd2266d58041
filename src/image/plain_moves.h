#pragma once

#include "headrace/tensor.h"
#include "src/image/route.h"

namespace headrace::detail {

/// The last two axes of an image's shape.
Size image_size(std::span<const std::int64_t> shape);

/// An image of two axes has one channel.
inline std::int64_t channels_of(std::span<const std::int64_t> shape) {
  return shape.size() == 3 ? shape[0] : 1;
}

/// Makes a route's moves on a whole image of any type, slowly and obviously. This defines what the
/// fast kernels must give. Only uint8 and floating-point images can be interpolated.
Tensor follow_plainly(const Route& route, Tensor image);

}  // namespace headrace::detail
