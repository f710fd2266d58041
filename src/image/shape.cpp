#include "src/image/shape.h"

#include <algorithm>
#include <limits>

#include "src/base/core/fail.h"
#include "src/image/bad_image.h"

namespace headrace::detail {

Size image_size(std::span<const std::int64_t> shape) {
  const std::int64_t height = shape[shape.size() - 2];
  const std::int64_t width = shape[shape.size() - 1];
  if (std::max(height, width) > std::numeric_limits<int>::max()) {
    fail<BadImage>("{}x{} is too large for an image", height, width);
  }
  return {static_cast<int>(height), static_cast<int>(width)};
}

bool ends_in_channels(std::span<const std::int64_t> shape) {
  const auto is_grey_or_rgb = [](std::int64_t length) { return length == 1 || length == 3; };
  return shape.size() == 3 && !is_grey_or_rgb(shape[0]) &&
         (is_grey_or_rgb(shape[2]) || shape[2] == 4);
}

}  // namespace headrace::detail
