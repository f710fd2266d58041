// Each output pixel's centre is mapped back into the input, and sampled there. The roundings are
// the ones that give Pillow's pixels.

#include "src/image/rotation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "src/base/core/elements.h"
#include "src/base/core/portable_math.h"

namespace headrace::detail {
namespace {

/// One coordinate in the input, as a function of a place in the output.
template <typename Number>
struct Coordinate {
  Number per_column;
  Number per_row;
  Number offset;

  Number at(Number row, Number column) const {
    return per_column * column + per_row * row + offset;
  }
};

struct Turn {
  Coordinate<double> row;
  Coordinate<double> column;
};

Turn turn_of(const Move& move) {
  const auto to_15_places = [](double value) { return std::round(value * 1e15) / 1e15; };
  const portable::Direction direction = portable::direction(move.angle);
  const double cosine = to_15_places(direction.cosine);
  const double sine = to_15_places(direction.sine);
  const double down = move.input.height / 2.0;
  const double right = move.input.width / 2.0;
  Turn turn{{sine, cosine, 0}, {cosine, -sine, 0}};
  turn.row.offset = turn.row.at(-down, -right) + down;
  turn.column.offset = turn.column.at(-down, -right) + right;
  return turn;
}

constexpr int place_bits = 16;

/// The same function in fixed point, of a pixel's numbers instead of its centre.
Coordinate<std::int64_t> in_fixed_point(const Coordinate<double>& exact) {
  const auto fixed = [](double value) {
    return static_cast<std::int64_t>(std::floor(value * (1 << place_bits) + 0.5));
  };
  return {fixed(exact.per_column), fixed(exact.per_row),
          fixed(exact.offset + exact.per_column * 0.5 + exact.per_row * 0.5)};
}

template <typename T>
T element_at(const std::uint8_t* bytes) {
  return *reinterpret_cast<const T*>(bytes);
}

template <typename T>
void rotate_nearest(const ImageView image, const Turn& turn, const Window window, T* output) {
  const Coordinate<std::int64_t> rows = in_fixed_point(turn.row);
  const Coordinate<std::int64_t> columns = in_fixed_point(turn.column);
  const std::int64_t plane = window.size().area();
  for (int row = window.rows.begin; row < window.rows.end; ++row) {
    for (int column = window.columns.begin; column < window.columns.end; ++column, ++output) {
      const std::int64_t y = rows.at(row, column) >> place_bits;
      const std::int64_t x = columns.at(row, column) >> place_bits;
      if (y < 0 || y >= image.size.height || x < 0 || x >= image.size.width) continue;
      for (int channel = 0; channel < image.channels; ++channel) {
        output[channel * plane] = element_at<T>(image.at(channel, y, x));
      }
    }
  }
}

double between(const std::array<double, 2>& values, double fraction) {
  return values[0] + (values[1] - values[0]) * fraction;
}

/// Keys's cubic with a = -1, between the middle two.
double between(const std::array<double, 4>& values, double fraction) {
  const auto [first, second, third, fourth] = values;
  const double square = 2 * (first - second) + third - fourth;
  const double cube = second - first - third + fourth;
  return second + fraction * (third - first + fraction * (square + fraction * cube));
}

/// The inputs around a place on one axis, and how far the place is between the middle two.
template <int taps>
struct Neighbours {
  Neighbours(double place, int length, std::ptrdiff_t step) {
    const double centred = place - 0.5;
    const int before = centred < 0 ? -1 : static_cast<int>(centred);
    fraction = centred - before;
    for (int tap = 0; tap < taps; ++tap) {
      offsets[tap] = std::clamp(before + 1 - taps / 2 + tap, 0, length - 1) * step;
    }
  }

  std::array<std::ptrdiff_t, taps> offsets;
  double fraction;
};

template <typename T, int taps>
T blend(const std::uint8_t* plane, const Neighbours<taps>& down, const Neighbours<taps>& across) {
  std::array<double, taps> lines;
  for (int line = 0; line < taps; ++line) {
    std::array<double, taps> values;
    for (int tap = 0; tap < taps; ++tap) {
      values[tap] = element_at<T>(plane + down.offsets[line] + across.offsets[tap]);
    }
    lines[line] = between(values, across.fraction);
  }
  const double value = between(lines, down.fraction);
  if constexpr (std::is_integral_v<T>)
    return std::clamp<int>(value, 0, std::numeric_limits<T>::max());
  return static_cast<T>(value);
}

template <typename T, int taps>
void rotate_blending(const ImageView image, const Turn turn, const Window window, T* output) {
  const std::int64_t plane = window.size().area();
  for (int row = window.rows.begin; row < window.rows.end; ++row) {
    for (int column = window.columns.begin; column < window.columns.end; ++column, ++output) {
      const double y = turn.row.at(row + 0.5, column + 0.5);
      const double x = turn.column.at(row + 0.5, column + 0.5);
      if (y < 0 || y >= image.size.height || x < 0 || x >= image.size.width) continue;
      const Neighbours<taps> down(y, image.size.height, image.row_step);
      const Neighbours<taps> across(x, image.size.width, image.column_step);
      for (int channel = 0; channel < image.channels; ++channel) {
        output[channel * plane] = blend<T>(image.at(channel, 0, 0), down, across);
      }
    }
  }
}

}  // namespace

void rotate(const ImageView& image, const Move& move, const Window& window, const Canvas& canvas) {
  canvas.paint(Window::whole(canvas.size), move.fill);
  const Turn turn = turn_of(move);
  visit_dtype(canvas.dtype, [&]<typename T>(T) {
    T* output = canvas.elements<T>();
    if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, std::uint8_t> ||
                  std::is_same_v<T, std::uint16_t>) {
      if (move.filter == Resample::bilinear)
        return rotate_blending<T, 2>(image, turn, window, output);
      if (move.filter == Resample::bicubic)
        return rotate_blending<T, 4>(image, turn, window, output);
    }
    rotate_nearest(image, turn, window, output);
  });
}

}  // namespace headrace::detail
