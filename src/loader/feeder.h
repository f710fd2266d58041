#pragma once

#include <cstdint>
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
  ~Feeder() { stop(); }

  /// Stops any epoch under way, cancels the work on its batches, and waits for the feed to notice.
  void stop();

  void start(std::uint64_t epoch);

 private:
  void run(std::uint64_t epoch, const std::stop_token& stop);

  Scheduler& scheduler_;
  const StreamDescription& stream_;
  Feed::Producer produce_;
  std::jthread thread_;
};

}  // namespace headrace::detail
