#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "headrace/schema.h"
#include "src/image/route.h"

namespace headrace::detail {

struct Box {
  Point low;
  Point high;

  Point centre() const { return {(low.x + high.x) / 2, (low.y + high.y) / 2}; }
  bool holds(Point point) const {
    return low.x < point.x && point.x < high.x && low.y < point.y && point.y < high.y;
  }
  double area() const { return (high.x - low.x) * (high.y - low.y); }
  bool has_area() const { return low.x < high.x && low.y < high.y; }
};

inline Box box_of(const Window& window) {
  return {{1.0 * window.columns.begin, 1.0 * window.rows.begin},
          {1.0 * window.columns.end, 1.0 * window.rows.end}};
}

inline bool is_relative(BoxFormat format) {
  return format >= BoxFormat::relative_xyxy;
}

/// Reads boxes of any type, for an image of a size. Throws `BadImage` unless they are in fours.
std::vector<Box> read_boxes(const Tensor& numbers, BoxFormat format, Size image);

/// Writes boxes as a tensor of (count, 4), which `read_boxes` reads back.
Tensor write_boxes(std::span<const Box> boxes, BoxFormat format, Size image, DType dtype);

/// Makes each box the smallest around the moved one, cut off at the edges of the move's output.
void move_boxes(std::span<Box> boxes, const Move& move);

/// The part of a box that is inside an image.
Box clipped(const Box& box, Size image);

/// Moves the first two numbers of each row along the last axis, or each pair of a vector of even
/// length, and gives all as `dtype`. Throws `BadImage` if that axis is too short.
Tensor moved_points(const Tensor& numbers, std::span<const Move> moves, DType dtype);

}  // namespace headrace::detail
