#pragma once

#include <cstdint>
#include <vector>

#include "headrace/transformers.h"
#include "src/base/core/function_ref.h"
#include "src/image/paint.h"
#include "src/image/view.h"

namespace headrace::detail {

/// A smooth, random displacement of each pixel, in few enough numbers to be part of a route.
struct Distortion {
  std::uint64_t seed = 0;
  /// With cells, each row and column of a grid is stretched by up to this share. Without, uniform
  /// noise from -1 to 1 is blurred by `sigma`, and gives this many pixels for each unit.
  double strength = 0;
  double sigma = 0;
  int cells = 0;
};

/// Where each pixel of a distorted image comes from.
class DistortionField {
 public:
  /// What it takes, for each pixel.
  static constexpr std::size_t bytes_per_pixel = 3 * sizeof(float);

  /// Throws `BadImage` for an image that is too large.
  DistortionField(const Distortion& distortion, Size image);

  /// Makes a window of the result as OpenCV's `remap` does, from a whole image of the canvas's
  /// type. The image is reflected at its edges.
  void apply(const std::byte* image, Resample filter, const Window& window,
             const Canvas& canvas) const;

  /// Where a place in the image goes. Where the image is folded, it is one of several.
  Point moved(Point point) const;

  /// Visits the centre of each pixel of the result that comes from between two corners, and that a
  /// fold or a reflection may have put outside what `moved` makes of their outline.
  void for_each_pixel_from(Point low, Point high, FunctionRef<void(Point)> visit) const;

 private:
  Window pixels_near(Point low, Point high) const;

  /// How far a place in the result is from where it comes from.
  Point displacement_at(Point point) const;

  /// The centre of the result's pixel that comes from nearest to a place in the image.
  Point nearest_to(Point point) const;

  Size size_;
  /// The furthest that the noise moves a pixel along either axis.
  float reach_ = 0;
  /// For each pixel of the result, a column and a row of the image, with fractions.
  std::vector<float> columns_;
  std::vector<float> rows_;
};

}  // namespace headrace::detail
