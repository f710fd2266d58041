#pragma once

#include <memory>
#include <span>
#include <vector>

#include "headrace/loader.h"
#include "src/loader/task.h"
#include "src/plan/example_plan.h"

namespace headrace::detail {

/// Takes one example from the reader or the cache through a stream's first segment, into its row.
/// Any threads may use it.
class ExampleMaker {
 public:
  ExampleMaker(const BatchSetting& setting, const LoaderOptions& options);

  /// Says which example this worker makes next.
  void prefetch(std::size_t index) const;

  /// Whether an example needs no read.
  bool is_cached(std::size_t index) const;

  /// Whether an example that lies in one extent may take more than one read.
  bool reads_in_parts() const { return reads_in_parts_; }

  /// For the read pool: gets all of an example's records, or its error. `fetch` must be allowed to
  /// wait. May throw `OutOfBudget`.
  void read_ahead(const PlacedExample& example, const Fetch& fetch, ExampleState& state,
                  FetchedRow& fetched) const;

  enum class Result { made, turned_away, pending };

  /// Fills in an example's row, unless a gate turns it away. Without `fetched`, whose records are
  /// then `records_of_all`, it reads through `fetch`.
  Result make(PendingBatch& batch, std::size_t row, const PlacedExample& example,
              const Fetch& fetch, FetchedRow* fetched, std::vector<Loaded>& records_of_all,
              Workspace& workspace, Costs& costs) const;

  /// The look-up tables of the float sources that a batch can hold as bytes instead.
  const ByteTables& byte_tables() const { return byte_tables_; }

  /// Whether one example may take far longer than the rest.
  bool is_uneven() const { return is_uneven_; }

  StoredForm stored_form(const PlacedExample& example, std::span<const Loaded> records) const;

  /// Fills in the plan and the cache's size.
  void report(Profile& profile) const;

  /// Fills in what the cache could keep.
  void describe(LoaderFacts& facts) const;

 private:
  /// An example's records are those of each plan in turn.
  std::span<Loaded> records_for(std::size_t plan, std::vector<Loaded>& records) const;

  void fill_row(PendingBatch& batch, std::size_t row, const PlacedExample& example,
                std::span<const Loaded> records, Workspace& workspace) const;

  const BatchSetting& setting_;
  const StreamDescription& stream_;
  const Segment& segment_;
  std::unique_ptr<Cache> cache_;
  /// One for each gate, and then the row's. There are none with a feed.
  std::vector<ExamplePlan> plans_;
  /// Where each plan's records start, and where the last one's end.
  std::vector<std::size_t> record_starts_{0};
  ByteTables byte_tables_;
  bool is_uneven_ = false;
  bool reads_in_parts_ = false;
};

}  // namespace headrace::detail
