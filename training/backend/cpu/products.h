#pragma once

#include "training/backend/cpu/kernels.h"
#include "training/backend/cpu/memory.h"
#include "training/backend/cpu/tasks.h"

namespace headrace::detail {

/// Cuts matrix products into tasks for the kernels.
class Multiplier {
 public:
  /// Both must outlive it.
  Multiplier(const Kernels& kernels, TaskRunner& tasks) : kernels_(kernels), tasks_(tasks) {}

  /// Only `right` is packed, and it is never the weights, which are the largest operand by far.
  /// If asked, it returns the epilogue's share of the first task's time.
  double multiply(const ConstMatrix& left, const ConstMatrix& right, const Epilogue& epilogue,
                  bool times_epilogue = false);

  /// Gives the bits of `multiply`, for a row-major `left` that may be largely zeros, as a gradient
  /// behind a ReLU or a dropout is. `right` must be finite.
  double multiply_gradient(const ConstMatrix& left, const ConstMatrix& right,
                           const Epilogue& epilogue, bool times_epilogue = false);

 private:
  const float* pack(const ConstMatrix& matrix);
  NonzeroTerms list_nonzeros(const ConstMatrix& matrix);
  std::size_t threads_for(const Product& product) const;

  const Kernels& kernels_;
  TaskRunner& tasks_;
  GrowingArray<float> panels_;
  GrowingArray<NonzeroTerms::Term> terms_;
  GrowingArray<std::uint8_t> counts_;
  GrowingArray<float> sums_;
};

}  // namespace headrace::detail
