#pragma once

// Each output pixel's centre is projected into the input, and sampled there. The roundings are the
// ones that give the pixels of Pillow's `Image.transform`.

#include <array>

#include "src/image/paint.h"
#include "src/image/route.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// The part of a warp's input that its wanted pixels come from. It is never empty.
Window window_under_warp(const Move& move);

/// Makes all of a warp, slowly and obviously, from a whole image of the canvas's type.
void warp_plainly(const Move& move, const std::byte* image, const Canvas& canvas);

/// Makes the wanted pixels of a warp. `window` holds `window_under_warp`, and may be a part of
/// the canvas.
void warp_bytes(const Move& move, const ImageView& window, const Canvas& canvas, Scratch& scratch);

/// The projection with which a warp samples. For `nearest`, Pillow's has 16 fractional bits.
Projection sampling_projection(const Move& move);

inline bool is_inside(Point point, Size image) {
  // Without branches, so that a loop over points can be vectorised.
  const auto within = [](double place, int length) {
    return static_cast<int>(place >= 0) & static_cast<int>(place < length);
  };
  return (within(point.x, image.width) & within(point.y, image.height)) != 0;
}

inline double between(const std::array<double, 2>& values, double fraction) {
  return values[0] + (values[1] - values[0]) * fraction;
}

/// Keys's cubic with a = -1, between the middle two.
inline double between(const std::array<double, 4>& values, double fraction) {
  const double square = 2 * (values[0] - values[1]) + values[2] - values[3];
  const double cube = values[1] - values[0] - values[2] + values[3];
  return values[1] + fraction * (values[2] - values[0] + fraction * (square + fraction * cube));
}

/// Where the `taps` pixels around a place on one axis start, and how far the place is between the
/// middle two. The place must be inside the image.
template <int taps>
struct Neighbours {
  explicit Neighbours(double place) {
    const double centred = taps == 1 ? place : place - 0.5;
    const int before = static_cast<int>(centred) - static_cast<int>(centred < 0);
    first = before - (taps - 1) / 2;
    fraction = centred - before;
  }

  int first;
  double fraction;
};

}  // namespace headrace::detail
