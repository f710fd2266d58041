#pragma once

#include <limits>
#include <vector>

#include "headrace/tensor.h"
#include "src/image/view.h"

namespace headrace::detail {

/// Whether a shape is (height, width), or has 1, 3 or 4 channels before or after those.
bool is_picture_shape(const Shape& shape);

/// An image of any type, fitted into a square. Its values are still the image's.
struct Thumbnail {
  /// The image's own.
  Size original;
  Size size;
  /// RGB, in height, width, channel order.
  std::vector<double> values;
  /// The range of the image's finite values.
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
};

/// Shrinks by averaging, or enlarges by a whole factor, so that the pixels can be told apart.
Thumbnail make_thumbnail(const Tensor& image, int side);

}  // namespace headrace::detail
