#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "headrace/batch.h"
#include "headrace/schema.h"
#include "training/backend.h"

namespace headrace::detail {

/// What a model must learn from some data: a class from a fixed number of features.
class LearningTask {
 public:
  /// Data that does not pose such a task is a `UsageError` with the remedy.
  explicit LearningTask(const Schema& schema);

  std::size_t inputs() const { return inputs_; }
  std::size_t outputs() const { return classes_.size(); }

  /// Throws a `UsageError` unless other data poses the same task, with the same class numbers.
  void check_same(const Schema& schema) const;

  /// Checks a batch, and points into it.
  HostBatch read(const Batch& batch) const;

 private:
  std::size_t inputs_;
  std::vector<std::string> classes_;
};

}  // namespace headrace::detail
