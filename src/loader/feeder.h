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
  /// If that wait is interrupted, call it again before `start`.
  void stop();

  void start(std::uint64_t epoch);

 private:
  void request_stop();
  void run(std::uint64_t epoch, const std::stop_token& stop);

  Scheduler& scheduler_;
  const StreamDescription& stream_;
  Feed::Producer produce_;
  std::mutex mutex_;
  std::condition_variable ended_;
  bool is_running_ = false;
  /// Last, so that it is joined before anything that it uses goes.
  std::jthread thread_;
};

}  // namespace headrace::detail
