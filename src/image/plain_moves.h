#pragma once

#include "headrace/tensor.h"
#include "src/image/route.h"

namespace headrace::detail {

/// Makes a route's moves on a whole image of any type, slowly and obviously. This defines what the
/// fast kernels must give. Only uint8 and floating-point images can be interpolated.
Tensor follow_plainly(const Route& route, Tensor image);

}  // namespace headrace::detail
