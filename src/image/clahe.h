#pragma once

#include "src/image/paint.h"

namespace headrace::detail {

/// Contrast-limited equalization of `tiles` by `tiles` parts of a uint8 image, in place. In an RGB
/// image it changes the lightness in CIELAB.
///
/// The bytes are those of OpenCV's CLAHE on x86-64. OpenCV itself cannot serve, because on Arm it
/// fuses multiplications with additions, and some pixels then round the other way.
void clahe(const Canvas& image, double clip_limit, int tiles);

}  // namespace headrace::detail
