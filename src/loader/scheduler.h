#pragma once

#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>

#include "headrace/loader.h"
#include "src/loader/work_meter.h"
#include "src/loader/work_queue.h"
#include "src/loader/worker.h"
#include "src/system/threads/lanes.h"

namespace headrace::detail {

/// Puts threads to a `WorkQueue`, and hands its batches to the consumer in order. One lock covers
/// the queue; a worker takes it once a task, which is at least a quarter of a millisecond of
/// examples. Waking or making a thread, and getting or freeing large memory, happen outside it.
///
/// Compute runs on oneTBB's workers, which are one fewer than the cores and may be busy elsewhere,
/// and on as many threads of the loader's own as make up the number: always at least one.
class Scheduler {
 public:
  /// The budget must be 0, or hold a batch of the dense sources.
  /// `loaders` is as for `make_budget`.
  Scheduler(const std::shared_ptr<const StreamDescription>& stream, const LoaderOptions& options,
            std::size_t loaders);
  ~Scheduler();

  const StreamDescription& stream() const { return *setting_.stream; }
  const Tail& tail() const { return setting_.tail; }
  std::size_t workers() const { return workers_; }

  /// Makes `place` the next batch. The work so far is kept only if it already is, and was neither
  /// fed nor requested.
  void seek(BatchPlace place);

  void request(std::shared_ptr<const BatchRequest> request);

  /// The look-up tables of the float sources that it can give as bytes instead.
  const ByteTables& byte_tables() const { return worker_.maker().byte_tables(); }

  /// Gives the sources in `tables` as bytes, and in the consumer's `memory` unless that is null. If
  /// either differs from the last call's, the work so far is done again.
  void give_as(const ByteTables& tables, const std::shared_ptr<BatchMemory>& memory);

  /// Waits for the next batch. Throws `Cancelled` after a stop, and what interrupts it.
  void wait_for_head(const std::stop_token& stop);

  /// After `wait_for_head`: gives that batch, or nothing at the end of a feed's epoch. It throws
  /// the batch's error, or that a file has changed. It adds to `sample` all but the consumer's
  /// times.
  std::optional<WorkingBatch> take_head(BatchSample& sample);

  /// For a feed's thread: waits until it should make another batch. False after a stop.
  bool wait_for_room(const std::stop_token& stop);

  /// For a feed's thread: waits for memory, and takes what it made. After a stop, it drops that.
  void add(FeedResult fed, const std::stop_token& stop);

  /// Adds to the profile the work that the consumer's thread did.
  void add_costs(const Costs& costs);

  /// A consumer that computes needs a core, so one worker then runs only while the consumer waits.
  void set_consumer_computes(bool computes);

  /// Fills in the workers' side, and returns the slowest examples.
  std::vector<TimedExample> report(Profile& profile) const;

  /// What the profiler's advice rests on. The caller adds the machine's cores and memory.
  LoaderFacts facts() const;

 private:
  class Lock;

  /// Whom to wake once the lock is let go.
  struct Wakes {
    bool consumer = false;
    bool feed = false;
    std::size_t own_lanes = 0;
    std::size_t shared_lanes = 0;
    std::size_t read_lanes = 0;
  };

  void run_own_lane();
  void run_shared_lane();
  void run_read_lane();

  /// Each runs a task if there is one. `outcome` keeps what is to be freed outside the lock.
  bool compute_one(Lock& lock, Outcome& outcome);
  bool read_one(Lock& lock, Outcome& outcome);
  void read_block(Lock& lock);
  void finish(const Task& task, Outcome& outcome, double now);

  /// After any change: advances the queue, and notes who has something to do.
  void settle();
  void wake(const Wakes& wakes);
  void note_room();
  std::size_t own_lane_limit() const;

  /// Anything that `work` throws, which takes running out of memory or threads, ends the loader.
  void guard(Lock& lock, FunctionRef<void()> work);
  void fail_with_current_exception();
  void restart(BatchPlace place, Lock& lock);

  const std::size_t workers_;
  Budget budget_;
  const std::shared_ptr<PagePool> pages_;
  FileWatch files_;
  const BatchSetting setting_;
  const Worker worker_;

  mutable std::mutex mutex_;
  std::condition_variable head_complete_;
  std::condition_variable_any has_room_;
  WorkQueue queue_;
  WorkMeter meter_;
  Wakes wakes_;
  double lock_seconds_ = 0;
  /// Counts what may have made room for a feed's next batch.
  std::uint64_t room_changes_ = 0;
  bool has_restarted_ = true;
  bool stopping_ = false;
  std::exception_ptr failure_;
  bool consumer_waits_ = false;
  bool consumer_computes_ = false;
  std::size_t own_awake_ = 0;
  std::size_t shared_awake_ = 0;
  std::size_t workers_busy_ = 0;
  std::size_t readers_awake_ = 0;
  std::size_t readers_busy_ = 0;
  /// While a feed makes a batch, which counts as a read.
  std::optional<WorkMeter::Mark> feeding_since_;

  ArenaLanes shared_lanes_;
  const std::size_t own_workers_;
  ThreadLanes own_lanes_;
  ThreadLanes read_lanes_;
};

}  // namespace headrace::detail
