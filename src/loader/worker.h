#pragma once

#include <string>
#include <vector>

#include "headrace/loader.h"
#include "src/loader/block_buffer.h"
#include "src/loader/task.h"
#include "src/plan/source_loader.h"
#include "src/profile/trace_log.h"

namespace headrace::detail {

/// Runs tasks. All of a loader's threads share one. An example's failure is
/// recorded in its batch, not thrown.
class Worker {
 public:
  Worker(const BatchSetting& setting, const LoaderOptions& options);

  /// Fetches, decodes and transforms without ever waiting; examples that would have to are
  /// deferred.
  Outcome compute(Task& task, Workspace& workspace) const;

  /// Fetches one example, waiting as long as it takes.
  Outcome read(Task& task) const;

  /// Fills in the plan and the cache's size.
  void report(Profile& profile) const;

  /// Fills in what the cache could keep.
  void describe(Situation& situation) const;

 private:
  /// Runs `work` for one row. Whatever it throws defers the example, or finishes it as failed.
  void attempt(Task& task, std::size_t row, std::size_t index, const Scratch& scratch,
               Outcome& outcome, FunctionRef<void()> work) const;
  Example example_at(const PendingBatch& batch, std::size_t row, std::size_t index) const;

  /// Returns the bytes read.
  std::uint64_t fetch(const Example& example, Fetch::Waiting waiting, Scratch& scratch,
                      Route& route, std::vector<Loaded>& records) const;
  void transform(PendingBatch& batch, std::size_t row, const Example& example,
                 const std::vector<Loaded>& records, Workspace& workspace) const;
  StoredForm stored_form(const Example& example, const std::vector<Loaded>& records) const;
  void trace(const Task& task, const Outcome& outcome) const;

  const BatchSetting& setting_;
  const StreamDescription& stream_;
  std::unique_ptr<Cache> cache_;
  std::unique_ptr<BlockBuffer> blocks_;
  std::vector<SourceLoader> sources_;
  std::shared_ptr<TraceLog> trace_;
  /// Then one example may take far longer than the rest.
  bool has_plain_steps_ = false;
};

}  // namespace headrace::detail
