#include "src/base/random/distributions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "src/base/core/portable_math.h"

namespace headrace::detail {
namespace {

/// The logarithm of a draw from Gamma(alpha), since for a small alpha the draw itself underflows.
/// Marsaglia and Tsang's method gives Gamma(alpha + 1), and a uniform draw's power scales it down.
double draw_log_gamma(double alpha, Random& random) {
  const double mode = alpha + 2.0 / 3;
  NormalDraws normal;
  while (true) {
    const double deviation = normal(random);
    const double root = 1 + deviation / std::sqrt(9 * mode);
    if (root <= 0) continue;
    const double cube = root * root * root;
    const double bound = deviation * deviation / 2 + mode * (1 - cube + portable::log(cube));
    if (portable::log(1 - random.uniform()) >= bound) continue;
    return portable::log(mode * cube) + portable::log(1 - random.uniform()) / alpha;
  }
}

}  // namespace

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

std::vector<double> draw_dirichlet(int count, double alpha, Random& random) {
  std::vector<double> shares(count);
  for (double& share : shares) share = draw_log_gamma(alpha, random);
  const double largest = std::ranges::max(shares);
  double sum = 0;
  for (double& share : shares) {
    share = portable::exp(share - largest);
    sum += share;
  }
  for (double& share : shares) share /= sum;
  return shares;
}

double NormalDraws::operator()(Random& draws) {
  has_spare_ = !has_spare_;
  if (!has_spare_) return spare_;
  while (true) {
    const double x = 2 * draws.uniform() - 1;
    const double y = 2 * draws.uniform() - 1;
    const double square = x * x + y * y;
    if (square >= 1 || square == 0) continue;
    const double stretch = std::sqrt(-2 * portable::log(square) / square);
    spare_ = y * stretch;
    return x * stretch;
  }
}

}  // namespace headrace::detail
