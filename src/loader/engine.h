#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "headrace/loader.h"
#include "src/loader/feeder.h"
#include "src/loader/observer.h"
#include "src/loader/scheduler.h"
#include "src/loader/state/fingerprint.h"
#include "src/plan/batches/batch_finisher.h"

namespace headrace::detail {

/// The smallest budget that holds a batch of the dense sources, in each of a feed's loaders too.
std::size_t least_budget(const StreamDescription& stream);

/// What stands behind a `Loader`: it cuts the scheduler's endless batches into loops of an epoch.
class Engine {
 public:
  /// `loaders` is how many share the machine's memory, for a stream that is part of a merge.
  Engine(const DataStream& stream, const LoaderOptions& options, std::size_t loaders = 1);

  const DataStream& stream() const { return stream_; }
  std::uint64_t next_epoch() const { return next_loop_.epoch; }
  void set_epoch(BatchPlace place);

  std::string state();
  void restore(std::string_view state);

  /// The state at the next loop's start, for a stream with a length.
  std::string next_loop_state();

  /// Returns the loop's number, for `next`. The arguments are for `Scheduler::give_as`.
  std::uint64_t begin_loop(const ByteTables& as_bytes = {},
                           const std::shared_ptr<BatchMemory>& memory = nullptr);

  /// Adds a batch to the latest loop.
  void request(BatchRequest request);

  std::uint64_t latest_loop() const { return loop_; }

  /// Nothing at the end of the epoch, or after `set_epoch`. Throws `Cancelled` after a stop, and
  /// `UsageError` if `loop` is not the latest.
  std::optional<Batch> next(std::uint64_t loop, const std::stop_token& stop = {});

  /// Whether the latest loop is known to have had its last batch.
  bool has_given_all() const { return has_ended_ && finisher_.waiting_rows() == 0; }

  /// The latest loop's next batch, for a caller that tells `feeder` itself what to forget.
  std::optional<WorkingBatch> next_working_batch(const std::stop_token& stop);

  /// For a stream with a feed.
  Feeder& feeder() { return *feeder_; }

  /// Ends the feed's epoch, so that a queue gets back the examples that were not delivered.
  void stop_feed();

  Profile profile() const { return observer_.profile(); }
  double latest_wait() const { return latest_wait_; }
  Scheduler& scheduler() { return scheduler_; }

 private:
  const StreamDescription& description() const { return scheduler_.stream(); }
  const Fingerprint& data_fingerprint();

  /// Drops what is under way, unless it is what comes at `place`, or a queue's epoch goes on.
  void go_to(BatchPlace place);
  std::optional<WorkingBatch> take_working_batch(const std::stop_token& stop);

  DataStream stream_;
  Scheduler scheduler_;
  Observer observer_;
  BatchFinisher finisher_;
  std::optional<Feeder> feeder_;
  bool is_fed_ = false;
  BatchPlace next_loop_;
  std::uint64_t loop_ = 0;
  bool is_looping_ = false;
  /// The scheduler's next batch, and whether it belongs to a later loop.
  BatchPlace place_;
  bool has_ended_ = false;
  /// The batches that the latest loop has requested.
  std::size_t requests_ = 0;
  /// For saved states. It stays behind `place_` when the consumer gets an error for a batch.
  BatchPlace after_delivered_;
  /// The next batch's figures so far. After a regrouping, it starts with a share of earlier costs.
  BatchSample sample_;
  double latest_wait_ = 0;
  std::optional<Fingerprint> fingerprint_;
};

}  // namespace headrace::detail
