#pragma once

#include <cstdint>

#include "training/cpu/kernels.h"
#include "training/cpu/memory.h"
#include "training/cpu/tasks.h"

namespace headrace::detail {

/// The CPU's side of `Backend`'s operations on tables. None takes longer for a larger table, apart
/// from its misses in the caches.
class TableOperations {
 public:
  /// Both must outlive it.
  TableOperations(const Kernels& kernels, TaskRunner& tasks) : kernels_(kernels), tasks_(tasks) {}

  void embed(ConstMatrix table, const SourceView& ids, Pooling pooling, Matrix output);
  void gradient(ConstMatrix output_gradient, const SourceView& ids, Pooling pooling,
                const RowGradient& gradient);
  void merge(const RowGradient& gradient);
  void update(const ApplySums& apply, const RowGradient& gradient);

 private:
  const Kernels& kernels_;
  TaskRunner& tasks_;
  GrowingArray<std::uint32_t> slots_;
};

}  // namespace headrace::detail
