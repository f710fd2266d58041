#pragma once

#include <string>
#include <vector>

#include "headrace/profile.h"
#include "src/loader/block_buffer.h"
#include "src/loader/task.h"
#include "src/plan/source_loader.h"

namespace headrace::detail {

/// Runs tasks. All of a loader's threads share one. An example's failure is
/// recorded in its batch, not thrown.
class Worker {
 public:
  Worker(const BatchSetting& setting, std::size_t cache_bytes);

  /// Fetches, decodes and transforms without ever waiting; examples that would have to are
  /// deferred.
  Outcome compute(Task& task, Workspace& workspace) const;

  /// Fetches one example, waiting as long as it takes.
  Outcome read(Task& task) const;

  /// Fills in the plan and the cache's size.
  void report(Profile& profile) const;

 private:
  /// Runs `work` for one row. Whatever it throws defers the example, or finishes it as failed.
  void attempt(Task& task, std::size_t row, std::size_t index, const Scratch& scratch,
               Outcome& outcome, FunctionRef<void()> work) const;
  Example example_at(const PendingBatch& batch, std::size_t row, std::size_t index) const;
  void fetch(const Example& example, Fetch::Waiting waiting, Scratch& scratch, Route& route,
             std::vector<Loaded>& records) const;
  void transform(PendingBatch& batch, std::size_t row, const Example& example,
                 const std::vector<Loaded>& records, Workspace& workspace) const;

  const BatchSetting& setting_;
  const StreamDescription& stream_;
  std::unique_ptr<Cache> cache_;
  std::unique_ptr<BlockBuffer> blocks_;
  std::vector<SourceLoader> sources_;
};

}  // namespace headrace::detail
