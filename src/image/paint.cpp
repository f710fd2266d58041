#include "src/image/paint.h"

#include <algorithm>

#include "headrace/schema.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/image/bad_image.h"
#include "src/image/shape.h"

namespace headrace::detail {

Canvas Canvas::of(Tensor& image) {
  return {image.bytes().data(), image.dtype(), static_cast<int>(channels_of(image.shape())),
          image_size(image.shape())};
}

void Canvas::paint(const Window& window, std::span<const double> fill) const {
  check_per_channel(fill, channels, "fill");
  visit_dtype(dtype, [&]<typename T>(T) {
    for (int channel = 0; channel < channels; ++channel) {
      const auto value = static_cast<T>(fill[channel % fill.size()]);
      T* left = elements<T>() + channel * size.area() + window.columns.begin;
      for (std::int64_t row = window.rows.begin; row < window.rows.end; ++row) {
        std::fill_n(left + row * size.width, window.columns.length(), value);
      }
    }
  });
}

void Canvas::paint_around(const Window& window, std::span<const double> fill) const {
  const auto inside = [](Range range, int length) {
    return Range{std::clamp(range.begin, 0, length), std::clamp(range.end, 0, length)};
  };
  const Range rows = inside(window.rows, size.height);
  const Range columns = inside(window.columns, size.width);
  paint({{0, rows.begin}, {0, size.width}}, fill);
  paint({rows, {0, columns.begin}}, fill);
  paint({rows, {columns.end, size.width}}, fill);
  paint({{rows.end, size.height}, {0, size.width}}, fill);
}

void check_per_channel(std::span<const double> values, std::int64_t channels, const char* what) {
  if (values.size() == 1 || channels == varying || std::ssize(values) == channels) return;
  fail<BadImage>("it has {} channel{}, but {} has {} values", channels, channels == 1 ? "" : "s",
                 what, values.size());
}

}  // namespace headrace::detail
