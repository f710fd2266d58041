#pragma once

#include "headrace/random.h"

namespace headrace::detail {

/// A draw from Beta(alpha, alpha), as a multiple of 2^-16: so coarse that a C library's last bit
/// all but never shows.
double draw_symmetric_beta(double alpha, Random& random);

}  // namespace headrace::detail
