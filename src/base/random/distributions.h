#pragma once

#include <vector>

#include "headrace/random.h"

namespace headrace::detail {

/// A draw from Beta(alpha, alpha), as a multiple of 2^-16, so that it and 1 less it are exact
/// floats.
double draw_symmetric_beta(double alpha, Random& random);

/// `count` shares that add up to 1, from the Dirichlet distribution with `alpha` for each.
std::vector<double> draw_dirichlet(int count, double alpha, Random& random);

/// Standard normal values, by Marsaglia's polar method, which makes two at a time.
class NormalDraws {
 public:
  double operator()(Random& draws);

 private:
  bool has_spare_ = false;
  double spare_ = 0;
};

}  // namespace headrace::detail
