#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "headrace/profile.h"
#include "src/loader/batch_queue.h"
#include "src/loader/block_queue.h"
#include "src/loader/memory_needs.h"
#include "src/loader/work_estimates.h"
#include "src/plan/workspace.h"

namespace headrace::detail {

/// Decides what runs next, within the budget. It has no threads, and is not thread-safe.
///
/// Rows start on a worker while their reads need no waiting, or are in blocks that have been read.
/// Otherwise they start in the read pool, which hands them on in groups.
///
/// Nothing waits while holding memory: an example that is refused some gives back its scratch and
/// starves in a queue, and no new work starts until it is fed. If everything stops with the head
/// batch unfinished, all later work is dropped and the oldest example runs alone, past the limit
/// if it must. So no budget deadlocks, and only an example that cannot fit ever passes it.
class WorkQueue {
 public:
  WorkQueue(const BatchSetting& setting, std::size_t workers);

  BatchQueue& batches() { return batches_; }
  MemoryNeeds memory_needs() const;

  /// Feeds starved examples and begins batches, as memory allows. Call it after any change.
  void advance();

  /// See `BatchQueue::try_add`.
  PendingBatch* try_add(FeedResult& fed);

  bool has_compute() const;
  Task take_compute();

  /// Null if there is no idle one.
  std::unique_ptr<Workspace> take_workspace();
  void return_workspace(std::unique_ptr<Workspace> workspace);

  /// These two are false while the read pool has as much under way as it should.
  bool has_block_task() const;
  bool has_read() const;
  BlockTask take_block_task();
  Task take_read();

  /// Whether there is more to read than the read pool may have under way.
  bool readers_are_full() const;

  /// The tasks that the read pool has under way or in its queue.
  std::size_t pending_reads() const { return reads_.size() + reading_; }

  /// Whether work waits for memory that the consumer cannot free, having no batch to take.
  bool lacks_memory() const;

  /// Every task that was taken comes back to one of these. It takes the deferred tasks out of
  /// `outcome`.
  void finish(const Task& task, Outcome& outcome);
  void finish(const BlockTask& task, const Outcome& outcome);

  /// Drops all work, to begin again at `place`; see `BatchQueue::restart`.
  [[nodiscard]] std::stop_source restart(BatchPlace place);

  void report(Profile& profile) const;

 private:
  /// Where the next rows would start.
  enum class Start { nowhere, worker, read_pool };

  Start next_start() const;
  Task claim(std::size_t most_rows);
  bool blocks_are_useful() const;
  bool wants_to_read() const;
  bool has_room_to_read() const;
  bool is_stopped() const;
  void learn(const Task& task, const Outcome& outcome);
  void enqueue(Task task);
  void feed_starved();
  void run_oldest_alone();
  void end_alone(const Task& task);
  void note_oversized(std::size_t index);

  const BatchSetting& setting_;
  const std::size_t workers_;
  BatchQueue batches_;
  BlockQueue blocks_;
  WorkEstimates estimates_;
  std::size_t largest_batch_bytes_;
  std::vector<std::unique_ptr<Workspace>> idle_workspaces_;
  /// Deferred rows, each queue in the order of delivery.
  std::deque<Task> reads_;
  std::deque<Task> ready_;
  std::deque<Task> starved_;
  /// The tasks under way, and those of them in the read pool, with their rows.
  std::size_t running_ = 0;
  std::size_t reading_ = 0;
  std::size_t rows_being_read_ = 0;
  /// The shortages of the examples that have been fed and are not yet done.
  std::size_t promised_ = 0;
  bool alone_ = false;
  std::size_t oversized_count_ = 0;
  std::vector<std::string> oversized_keys_;
};

}  // namespace headrace::detail
