#pragma once

#include "src/image/opencv.h"

namespace headrace::detail {

/// Gives the bytes of OpenCV's `remap` on x86-64, on any processor.
///
/// OpenCV itself copies the nearest pixels and interpolates uint8, which it does in integers. It
/// would interpolate wider types in floats, and on Arm fuse multiplications with additions.
void remap(const OpenCv::Remapping& job);

}  // namespace headrace::detail
