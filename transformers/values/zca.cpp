#include "transformers/values/zca.h"

#include <algorithm>

#include "src/base/core/fail.h"

// A resumed run must fit the same numbers on another machine, so Eigen may neither use vector code
// nor cut its products to the sizes of the caches. Under a name of their own, these instances of
// its templates cannot be replaced by ones with other settings.
#define EIGEN_DONT_VECTORIZE
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_NO_CPUID
#define EIGEN_DEFAULT_L1_CACHE_SIZE (32 << 10)
#define EIGEN_DEFAULT_L2_CACHE_SIZE (256 << 10)
#define EIGEN_DEFAULT_L3_CACHE_SIZE (2 << 20)
#define Eigen HeadraceZcaEigen  // NOLINT(readability-identifier-naming)
#include <Eigen/Eigenvalues>

namespace headrace::detail {

Zca::Zca(std::size_t width) : first_(width), sums_(width), products_(width * width) {}

std::size_t Zca::add(std::span<const double> observations) {
  const Eigen::Index width = std::ssize(first_);
  const Eigen::Index count = std::ssize(observations) / width;
  if (count == 0) return 0;
  if (count_ == 0) std::copy_n(observations.begin(), width, first_.begin());
  count_ += count;

  const Eigen::MatrixXd columns =
      Eigen::MatrixXd::Map(observations.data(), width, count).colwise() -
      Eigen::VectorXd::Map(first_.data(), width);
  Eigen::VectorXd::Map(sums_.data(), width) += columns.rowwise().sum();
  auto products = Eigen::MatrixXd::Map(products_.data(), width, width);
  products.selfadjointView<Eigen::Lower>().rankUpdate(columns);
  return count;
}

std::vector<double> Zca::mean() const {
  std::vector<double> result = first_;
  for (std::size_t i = 0; i < result.size(); ++i) result[i] += sums_[i] / count_;
  return result;
}

std::vector<std::vector<double>> Zca::matrix(double epsilon) const {
  const Eigen::Index width = std::ssize(first_);
  const auto count = static_cast<double>(count_);
  const Eigen::VectorXd shift = Eigen::VectorXd::Map(sums_.data(), width) / count;
  // The solver reads only the lower triangle.
  Eigen::MatrixXd covariance = Eigen::MatrixXd::Map(products_.data(), width, width) / count;
  covariance -= shift.lazyProduct(shift.transpose());
  const double mean_variance = covariance.diagonal().mean();
  covariance.diagonal().array() += mean_variance > 0 ? epsilon * mean_variance : 1;
  if (!covariance.allFinite()) fail<DataError>("whiten: the values are too large to be squared");

  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(covariance);
  const Eigen::VectorXd& variances = solver.eigenvalues();
  // Below this share of the largest, a variance is lost in the rounding of float32.
  constexpr double least_share = 1e-12;
  if (solver.info() != Eigen::Success ||
      variances.minCoeff() <= least_share * variances.maxCoeff()) {
    fail<DataError>(
        "whiten: some values are constant or follow from the others; give an epsilon above {}",
        epsilon);
  }
  const Eigen::MatrixXd scaled =
      solver.eigenvectors() * variances.cwiseSqrt().cwiseInverse().asDiagonal();
  std::vector result(width, std::vector<double>(width));
  for (Eigen::Index row = 0; row < width; ++row) {
    for (Eigen::Index column = 0; column <= row; ++column) {
      result[row][column] = scaled.row(row).dot(solver.eigenvectors().row(column));
      result[column][row] = result[row][column];
    }
  }
  return result;
}

}  // namespace headrace::detail

#undef Eigen
