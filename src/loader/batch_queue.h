#pragma once

#include <deque>
#include <memory>
#include <stop_token>

#include "src/loader/task.h"
#include "src/system/memory/buffer_pool.h"

namespace headrace::detail {

/// Which position of which epoch.
struct RowPlace {
  std::uint64_t epoch = 0;
  std::size_t position = 0;

  auto operator<=>(const RowPlace&) const = default;
};

/// The batches from the one that the consumer gets next, the head, to the furthest one begun. They
/// run on across epochs. Not thread-safe.
class BatchQueue {
 public:
  BatchQueue(const BatchSetting& setting, std::size_t workers);

  bool empty() const { return entries_.empty(); }
  BatchPlace head_place() const;

  /// The most rows that it ever holds.
  std::size_t most_rows() const { return most_batches_ * setting_.layout.rows; }

  /// Signals a restart.
  std::stop_token stop() const { return stop_.get_token(); }

  /// False for a batch from before a restart.
  bool contains(const PendingBatch& batch) const { return batch.stop() == stop_.get_token(); }
  bool is_head(const PendingBatch& batch) const;
  bool is_head_complete() const { return !empty() && entries_.front().unfinished == 0; }
  std::size_t complete_batches() const { return complete_; }

  /// Whether the latest `admit` would have begun a batch, had there been the memory.
  bool lacks_memory() const { return lacks_memory_; }

  /// For a stream that takes requests, whose batches are begun only once they are asked for.
  void request(std::shared_ptr<const BatchRequest> request);

  /// Without a feed: begins the next batch, if the last one is all handed out and there is room.
  void admit();

  /// Frees the memory kept for reuse, as far as the budget has no room for it. This alone may be
  /// called by any thread.
  void trim_spare_memory() const;

  /// For the batches that it begins from now on. False if nothing changes.
  bool set_form(const BatchForm& form);

  /// Whether a feed should wait before it makes another batch.
  bool is_full() const { return entries_.size() >= most_batches_; }

  /// Takes a feed's next batch, and returns it. Null, if it must wait for memory. While `is_busy`,
  /// work from before a restart may yet give some back.
  PendingBatch* try_add(FeedResult& fed, bool is_busy);

  bool has_unclaimed_rows() const { return unclaimed_ > 0; }
  Task claim(std::size_t most_rows);

  /// Without a feed: the row that is handed out next, whether or not its batch is begun.
  RowPlace next_row() const;

  /// For rows that are done, and whose costs have been put down to their batch.
  void count_finished(const PendingBatch& batch, std::size_t rows);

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
    std::size_t unfinished = 0;
    std::size_t unclaimed = 0;
  };

  void append(std::shared_ptr<PendingBatch> batch);

  const BatchSetting& setting_;
  std::size_t most_batches_;
  std::shared_ptr<BufferPool> buffers_;
  BatchForm form_;
  std::deque<Entry> entries_;
  /// From the head's on.
  std::deque<std::shared_ptr<const BatchRequest>> requests_;
  BatchPlace next_;
  /// The entries with rows that have not been handed out.
  std::size_t unclaimed_ = 0;
  std::size_t complete_ = 0;
  bool lacks_memory_ = false;
  std::stop_source stop_;
};

}  // namespace headrace::detail
