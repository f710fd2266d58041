#pragma once

// Boxes and points, in an image whose pixel (row, column) spans x from column to column + 1 and y
// from row to row + 1.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "headrace/schema.h"
#include "src/image/route.h"

namespace headrace::detail {

struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  Point low;
  Point high;

  bool has_area() const { return low.x < high.x && low.y < high.y; }
};

inline bool is_relative(BoxFormat format) {
  return format >= BoxFormat::relative_xyxy;
}

/// Reads boxes of any type, for an image of a size. Throws `BadImage` unless they are in fours.
std::vector<Box> read_boxes(const Tensor& numbers, BoxFormat format, Size image);

/// The way back. The result is (count, 4).
Tensor write_boxes(std::span<const Box> boxes, BoxFormat format, Size image, DType dtype);

/// Where a place in a move's input is in its output.
Point moved(Point point, const Move& move);

/// The smallest box around the moved one, cut off at the edges of the move's output.
Box moved(const Box& box, const Move& move);

/// The part of a box that is inside an image.
Box clipped(const Box& box, Size image);

/// Moves the first two numbers of each row along the last axis, or each pair of a vector of even
/// length, and gives all as `dtype`. Throws `BadImage` if that axis is too short.
Tensor moved_points(const Tensor& numbers, std::span<const Move> moves, DType dtype);

}  // namespace headrace::detail
