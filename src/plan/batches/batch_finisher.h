#pragma once

#include <deque>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "src/plan/batches/tail.h"

namespace headrace::detail {

/// The consumer's end of a `Tail`: it finishes what workers left of the first zone, regroups, and
/// runs the other zones. What it holds has left the budget. Not thread-safe.
class BatchFinisher {
 public:
  struct Request {
    /// Gives the epoch's batches in order, and from its end on nothing.
    FunctionRef<std::optional<WorkingBatch>()> source;
    const std::stop_token& stop;
    /// What the work costs is added to this.
    Costs costs{};
  };

  /// `tail` must outlive it.
  explicit BatchFinisher(const Tail& tail) : tail_(tail), waiting_(tail.borders().size()) {}

  /// The next batch for the consumer, or nothing at the end of the epoch.
  std::optional<WorkingBatch> next(Request& request) { return pull(waiting_.size(), request); }

  /// The examples that it has taken and not yet given out.
  std::size_t waiting_rows() const;

  /// What was left out since the last call, also on the way to an error.
  std::vector<BadExample> take_bad() { return std::exchange(bad_, {}); }

  void clear() {
    waiting_.assign(waiting_.size(), {});
    bad_.clear();
  }

 private:
  /// The examples that wait for one regrouping.
  struct Waiting {
    std::deque<WorkingBatch> batches{};
    /// How many rows of the first batch have been given out.
    std::size_t taken = 0;
    std::size_t rows = 0;
  };

  std::optional<WorkingBatch> pull(std::size_t zone, Request& request);
  std::optional<WorkingBatch> regroup(std::size_t border, Request& request);
  static WorkingBatch take(Waiting& waiting, std::size_t count, const Schema& schema);

  const Tail& tail_;
  std::vector<Waiting> waiting_;
  std::vector<BadExample> bad_;
  Budget unlimited_{std::numeric_limits<std::size_t>::max()};
  Workspace workspace_{unlimited_};
};

}  // namespace headrace::detail
