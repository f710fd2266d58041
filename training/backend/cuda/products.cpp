#include "training/backend/cuda/products.h"

#include <limits>

namespace headrace::detail::gpu {
namespace {

/// How cuBLAS, which is column-major, gets the transpose of a matrix.
struct BlasOperand {
  explicit BlasOperand(const ConstMatrix& matrix) {
    // A single row or column has both strides 1, and then only one reading has a legal stride.
    const bool is_row_major = matrix.column_stride == 1 && matrix.row_stride >= matrix.columns;
    operation = is_row_major ? CUBLAS_OP_N : CUBLAS_OP_T;
    stride = is_row_major ? matrix.row_stride : matrix.column_stride;
  }

  cublasOperation_t operation;
  std::size_t stride;
};

}  // namespace

Products::Products(const WorkQueue& queue, bool tf32) : context_(queue.context()) {
  // NVIDIA's recommended sizes. With a workspace of its own, a product allocates nothing, and its
  // algorithm does not depend on what other streams are doing.
  const bool is_hopper_or_later = context_.attribute(cudaDevAttrComputeCapabilityMajor) >= 9;
  const std::size_t bytes = is_hopper_or_later ? 32 << 20 : 4 << 20;
  workspace_ = context_.allocate<std::byte>(bytes);
  cublasHandle_t handle = nullptr;
  check(cublas_.create(&handle), "start cuBLAS");
  handle_ = context_.own(handle, cublas_.destroy);
  // Setting the stream forgets the workspace, so it comes first.
  check(cublas_.set_stream(handle, queue.stream()), "set up cuBLAS");
  check(cublas_.set_workspace(handle, workspace_.get(), bytes), "set up cuBLAS");
  const cublasMath_t mode = tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH;
  check(cublas_.set_math_mode(handle, mode), "set up cuBLAS");
}

void Products::multiply(ConstMatrix left, ConstMatrix right, Write write, Matrix result) const {
  // The transpose of the result is the product of the transposes, in the other order.
  const BlasOperand first(right);
  const BlasOperand second(left);
  const float one = 1;
  const float kept = write == Write::add ? 1 : 0;
  check(
      cublas_.multiply(handle_.get(), first.operation, second.operation, dimension(result.columns),
                       dimension(result.rows), dimension(left.columns), &one, right.data,
                       dimension(first.stride), left.data, dimension(second.stride), &kept,
                       result.data, dimension(result.row_stride)),
      "multiply matrices");
}

void Products::multiply_each(const ProductSeries& series, ConstMatrix left, ConstMatrix right,
                             Write write, Matrix result) const {
  const BlasOperand first(right);
  const BlasOperand second(left);
  const float one = 1;
  const float kept = write == Write::add ? 1 : 0;
  check(cublas_.multiply_each(
            handle_.get(), first.operation, second.operation, dimension(result.columns),
            dimension(result.rows), dimension(left.columns), &one, right.data,
            dimension(first.stride), dimension(series.right_step), left.data,
            dimension(second.stride), dimension(series.left_step), &kept, result.data,
            dimension(result.row_stride), dimension(series.result_step), dimension(series.count)),
        "multiply matrices");
}

void Products::check(cublasStatus_t status, std::string_view action) const {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const char* cause =
      status == CUBLAS_STATUS_ALLOC_FAILED ? "out of GPU memory" : cublas_.error_text(status);
  context_.fail("cannot " + std::string(action) + ": " + cause);
}

int Products::dimension(std::size_t size) const {
  if (size > std::numeric_limits<int>::max()) {
    context_.fail("a layer or a batch of " + std::to_string(size) + " is too large for cuBLAS");
  }
  return static_cast<int>(size);
}

}  // namespace headrace::detail::gpu
