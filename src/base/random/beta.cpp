#include "src/base/random/beta.h"

#include <cmath>
#include <numbers>

#include "src/base/core/portable_math.h"

namespace headrace::detail {

// Rejection sampling of the logit under a logistic envelope (Cheng, 1978). The logit's density over
// its peak is cosh(logit / 2)^(-2 alpha), and the envelope's is 4 u (1 - u).
double draw_symmetric_beta(double alpha, Random& random) {
  const double width = alpha <= 1 ? 1 / alpha : 1 / std::sqrt(alpha);
  while (true) {
    const double u = random.uniform();
    const double height = random.uniform();
    if (u == 0) continue;
    const double logit = width * portable::log(u / (1 - u));
    const double size = std::abs(logit);
    const double log_cosh = size / 2 + portable::log(1 + portable::exp(-size)) - std::numbers::ln2;
    if (4 * u * (1 - u) * height > portable::exp(-2 * alpha * log_cosh)) continue;
    return std::round(0x1p16 / (1 + portable::exp(-logit))) * 0x1p-16;
  }
}

}  // namespace headrace::detail
