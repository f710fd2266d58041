#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

#include "src/loader/scheduler.h"
#include "src/stream/feed.h"

namespace headrace::detail {

/// Runs a feed's epochs on a thread of their own, and gives the batches to a scheduler. For one
/// thread at a time.
class Feeder {
 public:
  /// `scheduler` must outlive it. `options` are for the feed's inner loaders.
  Feeder(Scheduler& scheduler, const LoaderOptions& options);
  ~Feeder() { request_stop(); }

  /// Stops any epoch under way, cancels the work on its batches, and waits for the feed to notice.
  /// A queue then gets back what was not forgotten. If the wait is interrupted, call it again
  /// before `start`.
  void stop();

  void start(std::uint64_t epoch);

  /// Call it before taking each of the scheduler's batches, and `note_remaining` if that gave one.
  void note_taking() { taken_ += batch_size(); }

  /// Forgets the examples of that batch that were filtered out or skipped.
  void note_remaining(const WorkingBatch& batch);

  /// Forgets the examples up to the batch's last.
  void note_delivered(const WorkingBatch& batch);

  /// The position after the batches that were taken, counting a short one as whole.
  std::size_t taken() const { return taken_; }

  /// Any thread may call it.
  void forget(Positions positions) { producer_->forget(positions); }

 private:
  std::size_t batch_size() const { return stream_.ordering->grouping().batch_size; }
  void request_stop();
  void run(std::uint64_t epoch, const std::stop_token& stop);

  Scheduler& scheduler_;
  const StreamDescription& stream_;
  std::unique_ptr<Producer> producer_;
  std::size_t taken_ = 0;
  std::size_t delivered_ = 0;
  std::mutex mutex_;
  std::condition_variable ended_;
  bool is_running_ = false;
  /// Last, so that it is joined before anything that it uses goes.
  std::jthread thread_;
};

}  // namespace headrace::detail
