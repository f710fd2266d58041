#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <vector>

#include "src/loader/block_group.h"
#include "src/loader/pending_batch.h"
#include "src/plan/stored_source.h"
#include "src/profile/loader_facts.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// One example as the read pool has fetched it.
struct FetchedRow {
  std::vector<Loaded> records{};
  /// From fetching for the plan `failed_plan`. It counts only if the example passes the gates
  /// before that.
  std::exception_ptr error{};
  std::size_t failed_plan = 0;
  double seconds = 0;
  std::uint64_t bytes_read = 0;
  /// Whether a worker could not have fetched it, and whether the read pool really waited for it.
  bool has_asked_to_wait = false;
  bool has_waited = false;
};

/// Neighbouring rows from the read pool, with the memory that their records are in.
struct Fetched {
  Fetched(Budget& budget, std::size_t first) : scratch(budget, Use::stored), first_row(first) {}

  Scratch scratch;
  std::size_t first_row;
  std::vector<FetchedRow> rows;
};

/// Some neighbouring rows of a batch. Those that cannot be finished at once go on as other tasks.
struct Task {
  enum class Stage { read, compute };

  std::shared_ptr<PendingBatch> batch;
  std::size_t first_row = 0;
  std::size_t rows = 1;
  Stage stage = Stage::compute;
  /// What has been read for its rows; either may be null.
  std::shared_ptr<Fetched> fetched{};
  std::shared_ptr<const BlockGroup> blocks{};
  /// What it must find free before it is worth trying again; no bytes if it lacked none.
  OutOfBudget shortage{};
  bool is_starved = false;
  /// Whether it is the one example that may pass the budget.
  bool is_alone = false;
  /// How many bad examples have stood in its row before this one.
  std::size_t substitute = 0;
  /// Whether examples take long enough that timing each costs little. The first is always timed.
  bool times_every_row = true;
  /// A worker keeps up to twice this much scratch for its next task.
  std::size_t usual_scratch = 0;
  /// For a read: a stored example of up to this size is read in one go.
  std::size_t whole_read_bytes = 0;
  /// A slower example is among the slowest so far.
  double slow_seconds = 0;
  /// For a read: `IdleMeter::Totals::starved_per_read` as it began.
  double starved_mark = 0;

  std::size_t end_row() const { return first_row + rows; }

  /// Its place in the order of delivery.
  std::pair<BatchPlace, std::size_t> order() const { return {batch->place(), first_row}; }
};

/// How one example is stored; no bytes if that is not known.
struct StoredForm {
  LoaderFacts::Form form = LoaderFacts::Form::in_memory;
  std::size_t bytes = 0;
  /// Set if the example came from a user's own data set.
  const CustomTraits* custom = nullptr;
};

/// What came of running a task.
struct Outcome {
  std::vector<Task> deferred{};
  std::size_t rows_finished = 0;
  /// For a read: the rows that it fetched, those of them that a worker could have, and their
  /// memory.
  std::size_t rows_fetched = 0;
  std::size_t rows_at_hand = 0;
  std::size_t fetched_bytes = 0;
  /// Whether something could not be had without waiting.
  bool has_asked_to_wait = false;
  /// The size of the task's batch in memory, with its ragged rows so far.
  std::size_t batch_bytes = 0;
  /// The most scratch that one example took.
  std::size_t scratch_bytes = 0;
  Interval time{};
  Costs costs{};
  std::vector<TimedExample> slow_examples{};
  /// How the task's first example is stored, for the profiler's advice.
  StoredForm stored{};
};

}  // namespace headrace::detail
