#pragma once

#include <memory>
#include <vector>

#include "headrace/loader.h"
#include "src/loader/block_queue.h"
#include "src/loader/example_maker.h"
#include "src/loader/task.h"
#include "src/profile/trace_log.h"
#include "src/stream/failure.h"

namespace headrace::detail {

/// Runs tasks. All of a loader's threads share one. An example's failure is recorded in its batch,
/// not thrown.
class Worker {
 public:
  Worker(const BatchSetting& setting, const LoaderOptions& options);

  const ExampleMaker& maker() const { return maker_; }

  /// Fetches, decodes and transforms without ever waiting; rows that would have to are deferred.
  Outcome compute(Task& task, Workspace& workspace) const;

  /// Fetches rows, waiting as long as it takes.
  Outcome read(Task& task) const;

  /// Reads a block, or finds a group's blocks, waiting as long as it takes.
  Outcome read(const BlockTask& task) const;

 private:
  void compute_rows(Task& task, Workspace& workspace, Outcome& outcome) const;

  /// False if the row must go to the read pool.
  bool compute_row(Task& task, std::size_t row, std::vector<Loaded>& own_records,
                   Workspace& workspace, Outcome& outcome) const;

  /// `whole` is for the example's stored bytes, while it is read. May throw `OutOfBudget`.
  FetchedRow read_row(const Task& task, std::size_t row, Scratch& scratch, Scratch& whole,
                      ExampleState& state) const;

  /// Has the batch allocated, and fills in its indices for the task's rows.
  void find_examples(const Task& task) const;
  PlacedExample example_at(PendingBatch& batch, std::size_t row) const;

  void handle(Failure failure, Task& task, std::size_t row, Outcome& outcome) const;
  void trace(const Task& task, const Outcome& outcome) const;

  const BatchSetting& setting_;
  const StreamDescription& stream_;
  ExampleMaker maker_;
  std::shared_ptr<TraceLog> trace_;
};

}  // namespace headrace::detail
