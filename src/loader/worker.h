#pragma once

#include <string>
#include <vector>

#include "src/loader/task.h"
#include "src/plan/source_plan.h"

namespace headrace::detail {

/// Runs tasks. It is immutable, so all of a loader's threads share one. An example's failure is
/// recorded in its batch, not thrown.
class Worker {
 public:
  explicit Worker(const BatchSetting& setting);

  /// Fetches, decodes and transforms without ever waiting; examples that would have to are
  /// deferred.
  Outcome compute(Task& task, Workspace& workspace) const;

  /// Fetches one example, waiting as long as it takes.
  Outcome read(Task& task) const;

  /// A line for each source.
  std::string describe_plan() const;

 private:
  /// Runs `work` for one row. Whatever it throws defers the example, or finishes it as failed.
  void attempt(Task& task, std::size_t row, std::size_t index, const Scratch& scratch,
               Outcome& outcome, FunctionRef<void()> work) const;
  Example example_at(const PendingBatch& batch, std::size_t row, std::size_t index) const;
  void fetch(const Example& example, Fetch::Waiting waiting, Scratch& scratch, Route& route,
             std::vector<Record>& records) const;
  void transform(PendingBatch& batch, std::size_t row, const Example& example,
                 const std::vector<Record>& records, Workspace& workspace) const;

  const BatchSetting& setting_;
  const StreamDescription& stream_;
  std::vector<SourcePlan> plans_;
};

}  // namespace headrace::detail
