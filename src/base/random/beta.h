#pragma once

#include "headrace/random.h"

namespace headrace::detail {

/// A draw from Beta(alpha, alpha), as a multiple of 2^-16, so that it and 1 less it are exact
/// floats.
double draw_symmetric_beta(double alpha, Random& random);

}  // namespace headrace::detail
