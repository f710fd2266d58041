#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "headrace/profile.h"
#include "src/loader/batch_window.h"
#include "src/loader/pace.h"
#include "src/plan/workspace.h"

namespace headrace::detail {

/// Decides what runs next, within the budget. It has no threads, and is not thread-safe.
///
/// Nothing waits while holding memory: an example that is refused some gives back its scratch and
/// starves in a queue, and no new work starts until it is fed. If everything stops with the head
/// batch unfinished, all later work is dropped and the oldest example runs alone, past the limit
/// if it must. So no budget deadlocks, and only an example that cannot fit ever passes it.
class WorkQueue {
 public:
  WorkQueue(const BatchSetting& setting, std::size_t workers);

  BatchWindow& window() { return window_; }
  const Pace& pace() const { return pace_; }

  /// Feeds starved examples and begins batches, as memory allows. Call it after any change.
  void advance();

  /// See `BatchWindow::try_add`.
  PendingBatch* try_add(Arrival& arrival);

  bool has_compute() const;
  Task take_compute();
  std::unique_ptr<Workspace> take_workspace();
  void return_workspace(std::unique_ptr<Workspace> workspace);

  bool has_reads() const { return !reads_.empty(); }
  std::size_t queued_reads() const { return reads_.size(); }
  Task take_read();

  /// Whether work waits for memory that the consumer cannot free, having no batch to take.
  bool lacks_memory() const;

  /// Every task that was taken comes back here.
  void finish(Task task, Outcome outcome);

  /// Drops all work, to begin again at `place`; see `BatchWindow::restart`.
  [[nodiscard]] std::stop_source restart(BatchPlace place);

  void report(Profile& profile) const;

 private:
  void enqueue(Task task);
  void feed_starved();
  void run_oldest_alone();
  void end_alone(const Task& task);
  void note_oversized(std::size_t index);

  const BatchSetting& setting_;
  BatchWindow window_;
  Pace pace_;
  std::vector<std::unique_ptr<Workspace>> idle_workspaces_;
  /// Deferred examples, each queue in the order of delivery.
  std::deque<Task> reads_;
  std::deque<Task> ready_;
  std::deque<Task> starved_;
  std::size_t running_ = 0;
  /// The shortages of the examples that have been fed and are not yet done.
  std::size_t promised_ = 0;
  bool alone_ = false;
  std::size_t oversized_count_ = 0;
  std::vector<std::string> oversized_keys_;
};

}  // namespace headrace::detail
