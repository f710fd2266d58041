#pragma once

#include <cstdint>
#include <optional>

#include "headrace/loader.h"
#include "src/loader/observer.h"
#include "src/loader/scheduler.h"

namespace headrace::detail {

/// What stands behind a `Loader`: it cuts the scheduler's endless batches into loops of an epoch.
class Engine {
 public:
  Engine(const DataStream& stream, const LoaderOptions& options);

  const DataStream& stream() const { return stream_; }
  std::uint64_t next_epoch() const { return next_loop_.epoch; }
  void set_epoch(BatchPlace place);

  /// Returns the loop's number, for `next`.
  std::uint64_t begin_loop();

  /// Nothing at the end of the epoch, or if `loop` is over.
  std::optional<Batch> next(std::uint64_t loop);

  Profile profile() const { return observer_.profile(); }
  double latest_wait() const { return latest_wait_; }
  Scheduler& scheduler() { return scheduler_; }

 private:
  DataStream stream_;
  Scheduler scheduler_;
  Observer observer_;
  BatchPlace next_loop_;
  std::uint64_t loop_ = 0;
  std::size_t batches_left_ = 0;
  double latest_wait_ = 0;
};

}  // namespace headrace::detail
