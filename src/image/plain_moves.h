#pragma once

#include "headrace/tensor.h"
#include "src/image/route.h"

namespace headrace::detail {

/// Makes a move on a whole image of any type, slowly and obviously. This defines what the fast
/// kernels must give. Only uint8, uint16, float32 and float64 can be interpolated.
Tensor move_plainly(const Move& move, const Tensor& image);

}  // namespace headrace::detail
