#pragma once

#include <cmath>

#include "training/math/any_device.h"

namespace headrace::detail {

/// What brings gradients with this sum of squares to a norm of at most `max_norm`.
HEADRACE_ANY_DEVICE inline float clipping_factor(double squares, double max_norm) {
  // PyTorch's clip_grad_norm_ adds as much.
  const auto factor = static_cast<float>(max_norm / (std::sqrt(squares) + 1e-6));
  return factor >= 1 ? 1 : factor;
}

}  // namespace headrace::detail
