#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <vector>

#include "src/loader/pending_batch.h"
#include "src/plan/stored_source.h"
#include "src/profile/situation.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// An example's records from the read pool, with the memory that they are in.
struct Fetched {
  explicit Fetched(Budget& budget) : scratch(budget, Use::stored) {}

  Scratch scratch;
  std::vector<Loaded> records;
  /// From fetching for the plan `failed_plan`. It counts only if the example passes the gates
  /// before that.
  std::exception_ptr error;
  std::size_t failed_plan = 0;
  double seconds = 0;
};

/// Some neighbouring rows of a batch. An example that cannot be finished at once goes on as a task
/// of its own.
struct Task {
  enum class Stage { read, compute };

  std::shared_ptr<PendingBatch> batch;
  std::size_t first_row = 0;
  std::size_t rows = 1;
  Stage stage = Stage::compute;
  std::unique_ptr<Fetched> fetched{};
  /// What it must find free before it is worth trying again; no bytes if it lacked none.
  OutOfBudget shortage{};
  bool is_starved = false;
  /// Whether it is the one example that may pass the budget.
  bool is_alone = false;
  /// Whether its read has already been tried, and was not in the page cache.
  bool missed_page_cache = false;
  /// How many bad examples have stood in its row before this one.
  std::size_t substitute = 0;
  /// Whether examples take long enough that timing each costs little. The first is always timed.
  bool times_every_row = true;
  /// A slower example is among the slowest so far.
  double slow_seconds = 0;
  /// For a read: `IdleMeter::Totals::starved_per_read` as it began.
  double starved_mark = 0;

  /// Its place in the order of delivery.
  std::pair<BatchPlace, std::size_t> order() const { return {batch->place(), first_row}; }
};

/// How one example is stored; no bytes if that is not known.
struct StoredForm {
  Situation::Form form = Situation::Form::in_memory;
  std::size_t bytes = 0;
};

/// What came of running a task.
struct Outcome {
  std::vector<Task> deferred{};
  std::size_t rows_finished = 0;
  /// The most scratch that one example took.
  std::size_t scratch_bytes = 0;
  Interval time{};
  Costs costs{};
  std::vector<TimedExample> slow_examples{};
  /// The first example's.
  StoredForm stored{};
};

}  // namespace headrace::detail
