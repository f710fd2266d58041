#pragma once

#include <deque>
#include <memory>
#include <stop_token>

#include "src/loader/task.h"
#include "src/memory/buffer_pool.h"

namespace headrace::detail {

/// The batches from the one that the consumer gets next, the head, to the furthest one begun. They
/// run on across epochs. Not thread-safe.
class BatchWindow {
 public:
  explicit BatchWindow(const BatchSetting& setting);

  bool empty() const { return entries_.empty(); }
  BatchPlace head_place() const;

  /// False for a batch from before a restart.
  bool contains(const PendingBatch& batch) const { return batch.stop() == stop_.get_token(); }
  bool is_head(const PendingBatch& batch) const;
  bool is_head_complete() const { return !empty() && entries_.front().complete; }
  std::size_t complete_batches() const { return complete_; }

  /// Whether the latest `admit` would have begun a batch, had there been the memory.
  bool lacks_memory() const { return lacks_memory_; }

  /// Begins the next batch, if the last one is all handed out and there is room.
  void admit();

  bool has_unclaimed_rows() const { return !empty() && claimed_ < entries_.back().batch->rows(); }
  Task claim(std::size_t most_rows);
  void mark_complete(const PendingBatch& batch);

  /// Takes out the head, which must be complete.
  std::shared_ptr<PendingBatch> pop();

  /// Drops all but the head, to be done again. No task of theirs may be left.
  void evict_all_but_head();

  /// Drops every batch, to begin again at `place`. Returns the source that cancels their work,
  /// because stopping it runs users' callbacks, which must not run under a lock.
  [[nodiscard]] std::stop_source restart(BatchPlace place);

 private:
  struct Entry {
    std::shared_ptr<PendingBatch> batch;
    bool complete = false;
  };

  BatchPlace after(BatchPlace place) const;

  const BatchSetting& setting_;
  std::size_t most_batches_;
  std::shared_ptr<BufferPool> buffers_;
  std::deque<Entry> entries_;
  BatchPlace next_;
  /// The last batch's rows that have been handed out.
  std::size_t claimed_ = 0;
  std::size_t complete_ = 0;
  bool lacks_memory_ = false;
  std::stop_source stop_;
};

}  // namespace headrace::detail
