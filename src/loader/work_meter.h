#pragma once

#include <string>
#include <vector>

#include "headrace/profile.h"
#include "src/loader/task.h"
#include "src/profile/idle_meter.h"
#include "src/profile/loader_facts.h"
#include "src/profile/slowest.h"
#include "src/system/machine/stopwatch.h"

namespace headrace::detail {

/// Keeps the workers' side of a profile, and puts each task's costs down to its batch. Not
/// thread-safe.
class WorkMeter {
 public:
  explicit WorkMeter(std::size_t workers) : idle_(workers, clock_seconds()) {}

  /// Notes what the pools are doing. Call it after any change.
  void observe(const PoolState& state, double now);

  void begin(Task& task, double now);
  void finish(const Task& task, Outcome& outcome, double now);

  /// One end of a feed's work on a batch, or of the reading of a block.
  struct Mark {
    double time;
    double starved_per_read;
  };
  Mark mark();
  void finish_feeding(PendingBatch& batch, Mark begin, Mark end);
  void finish_block(Mark begin, Mark end);

  void add(const Costs& costs) { totals_ += costs; }

  const Slowest& slowest() const { return slowest_; }

  /// Fills in the counts, and the stages but for the consumer.
  void report(Profile& profile, const std::vector<std::string>& stage_names) const;

  /// Fills in what the reads have shown of the data, which has this many examples.
  void describe(LoaderFacts& facts, std::size_t examples) const;

 private:
  void note(const StoredForm& stored);

  IdleMeter idle_;
  Costs totals_;
  Slowest slowest_;
  /// The cramped time that has been put down to batches.
  double cramped_charged_ = 0;
  /// What blocks have cost since the latest task ended. It is put down to the next one's batch.
  Costs of_blocks_;
  StoredForm latest_stored_;
  double stored_bytes_ = 0;
  std::uint64_t stored_samples_ = 0;
  std::vector<const CustomTraits*> customs_;
  bool has_other_data_ = false;
};

}  // namespace headrace::detail
