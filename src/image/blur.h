#pragma once

#include "src/image/paint.h"

namespace headrace::detail {

/// Blurs an image of uint8, float32 or float64 in place, with a kernel that reaches `radius` pixels
/// either way. The image is reflected at its edges.
void gaussian_blur(const Canvas& image, int radius, double sigma);

}  // namespace headrace::detail
