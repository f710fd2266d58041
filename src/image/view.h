#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

namespace headrace::detail {

/// The most pixels that are decoded or made for one image: a square of 16,384 a side.
inline constexpr std::int64_t most_pixels = std::int64_t{1} << 28;

struct Size {
  int height = 0;
  int width = 0;

  std::int64_t area() const { return std::int64_t{height} * width; }
  bool operator==(const Size&) const = default;
};

/// Whether one could be the other at another scale, rounded to whole pixels.
inline bool have_same_proportions(Size one, Size other) {
  const std::int64_t difference =
      std::int64_t{one.height} * other.width - std::int64_t{one.width} * other.height;
  return std::abs(difference) < std::max({one.height, one.width, other.height, other.width});
}

/// A place in an image whose pixel (row, column) spans x from column to column + 1, and y likewise.
struct Point {
  double x = 0;
  double y = 0;

  bool operator==(const Point&) const = default;
};

/// A stretch of rows or columns, from `begin` up to, but without, `end`.
struct Range {
  int begin = 0;
  int end = 0;

  int length() const { return end - begin; }
  Range shifted(int offset) const { return {begin + offset, end + offset}; }
  bool operator==(const Range&) const = default;
};

struct Window {
  Range rows;
  Range columns;

  static Window whole(Size size) { return {{0, size.height}, {0, size.width}}; }
  Size size() const { return {rows.length(), columns.length()}; }
  Window shifted(int down, int right) const { return {rows.shifted(down), columns.shifted(right)}; }

  /// Counted from the corner of `outer`.
  Window within(const Window& outer) const {
    return shifted(-outer.rows.begin, -outer.columns.begin);
  }
  bool operator==(const Window&) const = default;
};

/// How many cells, down and across, cover `whole`.
inline Size cells_in(Size whole, Size cell) {
  return {(whole.height + cell.height - 1) / cell.height,
          (whole.width + cell.width - 1) / cell.width};
}

/// The cells that a window, which is not empty, touches.
inline Window cells_under(const Window& window, Size cell) {
  return {{window.rows.begin / cell.height, (window.rows.end - 1) / cell.height + 1},
          {window.columns.begin / cell.width, (window.columns.end - 1) / cell.width + 1}};
}

/// The part of `whole` that some cells cover.
inline Window area_of(const Window& cells, Size cell, Size whole) {
  return {
      {cells.rows.begin * cell.height, std::min(cells.rows.end * cell.height, whole.height)},
      {cells.columns.begin * cell.width, std::min(cells.columns.end * cell.width, whole.width)}};
}

/// Pixels of one byte a channel, in any layout and owned by someone else. Steps may be negative, so
/// crops, flips and transposes move no pixels.
struct ImageView {
  const std::uint8_t* origin = nullptr;
  Size size;
  int channels = 0;
  std::ptrdiff_t channel_step = 0;
  std::ptrdiff_t row_step = 0;
  std::ptrdiff_t column_step = 0;

  /// Channel, height, width.
  static ImageView planar(const std::uint8_t* origin, int channels, Size size) {
    return {origin, size, channels, size.area(), size.width, 1};
  }

  /// Height, width, channel.
  static ImageView interleaved(const std::uint8_t* origin, int channels, Size size) {
    return {origin, size, channels, 1, std::ptrdiff_t{size.width} * channels, channels};
  }

  const std::uint8_t* at(int channel, int row, int column) const {
    return origin + channel * channel_step + row * row_step + column * column_step;
  }

  ImageView cropped(const Window& window) const {
    const std::uint8_t* corner = at(0, window.rows.begin, window.columns.begin);
    return {corner, window.size(), channels, channel_step, row_step, column_step};
  }

  ImageView mirrored() const {
    return {at(0, 0, size.width - 1), size, channels, channel_step, row_step, -column_step};
  }

  ImageView upside_down() const {
    return {at(0, size.height - 1, 0), size, channels, channel_step, -row_step, column_step};
  }

  ImageView transposed() const {
    return {origin, {size.width, size.height}, channels, channel_step, column_step, row_step};
  }
};

}  // namespace headrace::detail
