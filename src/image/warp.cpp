#include "src/image/warp.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "src/base/core/elements.h"

namespace headrace::detail {
namespace {

/// Pillow rounds the steps, and the place of the first pixel's centre. What follows is exact.
Projection::Term in_fixed_point(const Projection::Term& exact) {
  const auto fixed = [](double value) { return std::floor(value * 0x1p16 + 0.5) * 0x1p-16; };
  const Point steps{fixed(exact.per_x), fixed(exact.per_y)};
  const double first = fixed(exact.offset + exact.per_x * 0.5 + exact.per_y * 0.5);
  return {steps.x, steps.y, first - (steps.x + steps.y) / 2};
}

/// The pixels that any filter reads for places from `low` to `high`.
Range pixels_around(double low, double high, int length) {
  const auto begin = static_cast<int>(std::clamp<double>(low - 3, 0, length - 1));
  return {begin, static_cast<int>(std::clamp<double>(high + 4, begin + 1, length))};
}

template <typename T, int taps>
T sample(const T* plane, Size size, Point place) {
  const Neighbours<taps> down(place.y);
  const Neighbours<taps> across(place.x);
  const auto at = [&](int line, int tap) {
    const std::int64_t row = std::clamp(down.first + line, 0, size.height - 1);
    return plane[row * size.width + std::clamp(across.first + tap, 0, size.width - 1)];
  };
  if constexpr (taps == 1) {
    return at(0, 0);
  } else {
    std::array<double, taps> lines{};
    for (int line = 0; line < taps; ++line) {
      std::array<double, taps> values{};
      for (int tap = 0; tap < taps; ++tap) values[tap] = at(line, tap);
      lines[line] = between(values, across.fraction);
    }
    const double value = between(lines, down.fraction);
    if constexpr (std::is_integral_v<T>) {
      return std::clamp<int>(value, 0, std::numeric_limits<T>::max());
    }
    return static_cast<T>(value);
  }
}

template <typename T, int taps>
void warp_elements(const Move& move, const T* image, const Canvas& canvas) {
  const Projection projection = sampling_projection(move);
  T* output = canvas.elements<T>();
  for (int row = 0; row < canvas.size.height; ++row) {
    for (int column = 0; column < canvas.size.width; ++column, ++output) {
      const Point place = projection({column + 0.5, row + 0.5});
      if (!is_inside(place, move.input)) continue;
      for (int channel = 0; channel < canvas.channels; ++channel) {
        output[channel * canvas.size.area()] =
            sample<T, taps>(image + channel * move.input.area(), move.input, place);
      }
    }
  }
}

}  // namespace

Projection sampling_projection(const Move& move) {
  const auto& [x, y, divisor] = move.projection;
  const bool is_slanted = x.per_y != 0 || y.per_x != 0;
  const bool is_fixed =
      move.filter == Resample::nearest && is_slanted && move.projection.is_affine();
  return is_fixed ? Projection{in_fixed_point(x), in_fixed_point(y)} : move.projection;
}

Window window_under_warp(const Move& move) {
  const Projection projection = sampling_projection(move);
  constexpr double far = std::numeric_limits<double>::infinity();
  Point low{far, far};
  Point high{-far, -far};
  for (const int row : {move.wanted.rows.begin, move.wanted.rows.end - 1}) {
    for (const int column : {move.wanted.columns.begin, move.wanted.columns.end - 1}) {
      const Point centre{column + 0.5, row + 0.5};
      // Past the horizon, the corners no longer bound what lies between them.
      if (projection.divisor.at(centre) <= 0) return Window::whole(move.input);
      const Point place = projection(centre);
      low = {std::min(low.x, place.x), std::min(low.y, place.y)};
      high = {std::max(high.x, place.x), std::max(high.y, place.y)};
    }
  }
  return {pixels_around(low.y, high.y, move.input.height),
          pixels_around(low.x, high.x, move.input.width)};
}

void warp_plainly(const Move& move, const std::byte* image, const Canvas& canvas) {
  canvas.paint(Window::whole(canvas.size), move.fill);
  visit_dtype(canvas.dtype, [&]<typename T>(T) {
    const auto* elements = reinterpret_cast<const T*>(image);
    if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, std::uint8_t> ||
                  std::is_same_v<T, std::uint16_t>) {
      if (move.filter == Resample::bilinear) return warp_elements<T, 2>(move, elements, canvas);
      if (move.filter == Resample::bicubic) return warp_elements<T, 4>(move, elements, canvas);
    }
    warp_elements<T, 1>(move, elements, canvas);
  });
}

}  // namespace headrace::detail
