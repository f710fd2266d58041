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

}  // namespace headrace::detail
