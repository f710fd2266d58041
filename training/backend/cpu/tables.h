#pragma once

#include "training/backend/cpu/kernels.h"
#include "training/backend/cpu/row_buckets.h"
#include "training/backend/cpu/tasks.h"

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
  void merge(const RowGradient& gradient) { buckets_.merge_in_place(gradient); }
  void update(const ApplySums& apply, const RowGradient& gradient);

  /// Does `gradient`, `merge` and `update` in one, with the same result, if there are enough narrow
  /// rows to gain by it. Otherwise it does nothing, and returns false.
  bool try_update_by_bucket(ConstMatrix output_gradient, const SourceView& ids, Pooling pooling,
                            std::size_t width, const ApplySums& apply);

 private:
  const Kernels& kernels_;
  TaskRunner& tasks_;
  RowBuckets buckets_{tasks_};
};

}  // namespace headrace::detail
