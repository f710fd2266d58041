#pragma once

#include <array>

#include "src/image/view.h"

namespace headrace::detail {

/// A map of the plane that keeps lines straight. A warp's takes each place in its output to the one
/// in its input, as in Pillow, and so do those that the functions below give.
struct Projection {
  /// One coordinate, as a function of a place.
  struct Term {
    double per_x = 0;
    double per_y = 0;
    double offset = 0;

    double at(Point point) const { return per_x * point.x + per_y * point.y + offset; }
    bool operator==(const Term&) const = default;
  };

  Term x{1, 0, 0};
  Term y{0, 1, 0};
  Term divisor{0, 0, 1};

  Point operator()(Point point) const {
    return {x.at(point) / divisor.at(point), y.at(point) / divisor.at(point)};
  }

  bool is_affine() const { return divisor == Term{0, 0, 1}; }
  bool operator==(const Projection&) const = default;

  Projection inverse() const;
};

/// Pillow's `Image.rotate`, by an angle in radians, anticlockwise.
Projection rotation(Size image, double angle);

/// torchvision's `affine`. About the centre, it shears along x and then along y, scales, and turns
/// clockwise; then it shifts. Angles are in radians.
struct AffineParts {
  double angle = 0;
  Point shift;
  double scale = 1;
  Point shear;
};
Projection affine(Size image, const AffineParts& parts);

/// Clockwise, as they are seen.
using Corners = std::array<Point, 4>;

bool is_convex(const Corners& corners);

/// The warp that moves each of the corners `from` to its like in `to`. Both must be convex.
Projection perspective(const Corners& from, const Corners& to);

}  // namespace headrace::detail
