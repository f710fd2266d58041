#pragma once

#include <cstddef>
#include <memory>

#include "training/backend/backend.h"
#include "training/backend/cuda/libraries.h"
#include "training/backend/cuda/work_queue.h"

namespace headrace::detail::gpu {

/// Several products of one shape, whose matrices lie these numbers of floats apart.
struct ProductSeries {
  std::size_t count = 1;
  std::size_t left_step = 0;
  std::size_t right_step = 0;
  std::size_t result_step = 0;
};

/// Matrix products in float32, by cuBLAS.
class Products {
 public:
  /// With `tf32`, the factors may be rounded to that format first.
  Products(const WorkQueue& queue, bool tf32);

  /// The factors may be row-major or column-major, and the result is row-major.
  void multiply(ConstMatrix left, ConstMatrix right, Write write, Matrix result) const;

  /// The matrices are those of the first product. No two results may overlap.
  void multiply_each(const ProductSeries& series, ConstMatrix left, ConstMatrix right, Write write,
                     Matrix result) const;

 private:
  void check(cublasStatus_t status, std::string_view action) const;
  int dimension(std::size_t size) const;

  const CublasFunctions& cublas_ = CublasFunctions::loaded();
  Context context_;
  std::shared_ptr<std::byte> workspace_;
  std::shared_ptr<cublasContext> handle_;
};

}  // namespace headrace::detail::gpu
