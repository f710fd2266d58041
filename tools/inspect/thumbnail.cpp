#include "tools/inspect/thumbnail.h"

#include <algorithm>
#include <cmath>

#include "src/base/core/elements.h"
#include "src/image/shape.h"

namespace headrace::detail {
namespace {

bool is_channel_count(std::int64_t length) {
  return length == 1 || length == 3 || length == 4;
}

/// Where a picture's values lie, counted in elements. Grey has no step between its channels.
struct PictureSteps {
  Size size;
  std::int64_t channel = 0;
  std::int64_t row = 0;
  std::int64_t column = 0;
};

PictureSteps steps_of(const Shape& shape) {
  if (shape.size() == 3 && !is_channel_count(shape[0])) {
    const Size size = image_size(std::span(shape).first(2));
    return {size, shape[2] > 1 ? 1 : 0, shape[1] * shape[2], shape[2]};
  }
  const Size size = image_size(shape);
  return {size, channels_of(shape) > 1 ? size.area() : 0, size.width, 1};
}

Size fitted(Size size, int side) {
  const int longest = std::max(size.height, size.width);
  const auto scaled = [&](std::int64_t length) {
    if (longest <= side) return static_cast<int>(length * (side / longest));
    return std::max(1, static_cast<int>((length * side + longest / 2) / longest));
  };
  return {scaled(size.height), scaled(size.width)};
}

/// The rows or columns of the image under one of the thumbnail's.
Range stretch_under(std::int64_t index, int from, int to) {
  const auto begin = static_cast<int>(index * from / to);
  return {begin, std::max(begin + 1, static_cast<int>((index + 1) * from / to))};
}

template <typename T>
void add_mean(const T* plane, const PictureSteps& steps, const Window& area, Thumbnail& thumbnail) {
  double sum = 0;
  for (int row = area.rows.begin; row < area.rows.end; ++row) {
    for (int column = area.columns.begin; column < area.columns.end; ++column) {
      const auto value = static_cast<double>(plane[row * steps.row + column * steps.column]);
      sum += value;
      if (!std::isfinite(value)) continue;
      thumbnail.lowest = std::min(thumbnail.lowest, value);
      thumbnail.highest = std::max(thumbnail.highest, value);
    }
  }
  thumbnail.values.push_back(sum / static_cast<double>(area.size().area()));
}

}  // namespace

bool is_picture_shape(const Shape& shape) {
  if (shape.size() != 3) return shape.size() == 2;
  return is_channel_count(shape[0]) || is_channel_count(shape[2]);
}

Thumbnail make_thumbnail(const Tensor& image, int side) {
  const PictureSteps steps = steps_of(image.shape());
  if (image.size() == 0) return {steps.size, {}, {}};
  Thumbnail thumbnail{steps.size, fitted(steps.size, side), {}};
  visit_dtype(image.dtype(), [&]<typename T>(T /*zero*/) {
    const T* values = image.values<T>().data();
    for (int row = 0; row < thumbnail.size.height; ++row) {
      for (int column = 0; column < thumbnail.size.width; ++column) {
        const Window area{stretch_under(row, steps.size.height, thumbnail.size.height),
                          stretch_under(column, steps.size.width, thumbnail.size.width)};
        for (int channel = 0; channel < 3; ++channel)
          add_mean(values + channel * steps.channel, steps, area, thumbnail);
      }
    }
  });
  return thumbnail;
}

}  // namespace headrace::detail
