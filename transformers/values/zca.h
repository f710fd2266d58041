#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace headrace::detail {

/// Gathers the mean and covariance of observations, and finds the matrix that whitens them. The
/// same observations in the same order give the same bits on any processor.
class Zca {
 public:
  explicit Zca(std::size_t width);

  /// Takes observations of `width` numbers, end to end, and returns how many there were.
  std::size_t add(std::span<const double> observations);

  std::vector<double> mean() const;

  /// The symmetric inverse square root of the covariance, to whose diagonal `epsilon` times its
  /// mean is added first. For constant data it is the identity. Throws `DataError`.
  std::vector<std::vector<double>> matrix(double epsilon) const;

 private:
  std::size_t count_ = 0;
  /// The sums are of differences from this observation, which keeps the digits of data far from 0.
  std::vector<double> first_;
  std::vector<double> sums_;
  /// A square, of which one triangle is filled.
  std::vector<double> products_;
};

}  // namespace headrace::detail
