#include "src/loader/scheduler.h"

#include <algorithm>

#include "headrace/literals.h"
#include "src/base/core/fail.h"
#include "src/stream/feed.h"
#include "src/system/machine/cores.h"
#include "src/system/machine/floating_point.h"
#include "src/system/machine/stopwatch.h"
#include "src/system/threads/interruption.h"

namespace headrace::detail {
namespace {

constexpr std::size_t most_workers = 1024;

/// After this long a lane gives its worker back to oneTBB, which can then serve other arenas too.
constexpr double shared_lane_seconds = 2e-3;

std::size_t choose_workers(const LoaderOptions& options) {
  if (options.workers > most_workers) {
    fail<UsageError>("loader: expected at most {} workers, got {}", most_workers, options.workers);
  }
  return options.workers > 0 ? options.workers : available_cores();
}

std::size_t choose_budget(const StreamDescription& stream, const LoaderOptions& options) {
  if (options.memory_budget > 0) return options.memory_budget;
  return std::max(256_MiB, 4 * BatchLayout(stream).bytes);
}

}  // namespace

Scheduler::Scheduler(const std::shared_ptr<const StreamDescription>& stream,
                     const LoaderOptions& options)
    : workers_(choose_workers(options)),
      budget_(choose_budget(*stream, options)),
      pages_(std::make_shared<PagePool>(budget_)),
      setting_{stream, BatchLayout(*stream), Tail(*stream), budget_, *pages_, files_},
      worker_(setting_, options),
      queue_(setting_, workers_),
      meter_(workers_),
      shared_lanes_(workers_ - 1, [this] { run_shared_lane(); }),
      own_workers_(workers_ - shared_lanes_.workers()),
      own_lanes_("headrace-work", own_workers_, [this] { run_own_lane(); }),
      read_lanes_("headrace-read", Pace::most_readers, [this] { run_read_lane(); }) {
  Lock lock(mutex_);
  guard(lock, [&] { settle(); });
}

Scheduler::~Scheduler() {
  Lock lock(mutex_);
  stopping_ = true;
  restart({}, lock);
  pages_->close();  // Batches that the consumer still has keep the pool alive.
}

void Scheduler::seek(BatchPlace place) {
  Lock lock(mutex_);
  if (stream().feed != nullptr || queue_.window().head_place() != place) restart(place, lock);
}

void Scheduler::give_as_bytes(const ByteTables& tables) {
  std::vector<std::size_t> sources;
  const std::vector<SourceSpec>& made = stream().segments[0].schema.sources;
  for (std::size_t source = 0; source < made.size(); ++source) {
    if (tables.contains(made[source].name)) sources.push_back(source);
  }
  Lock lock(mutex_);
  if (queue_.window().set_as_bytes(sources)) restart(queue_.window().head_place(), lock);
}

void Scheduler::restart(BatchPlace place, Lock& lock) {
  std::stop_source abandoned = queue_.restart(place);
  has_restarted_ = true;
  feeding_since_.reset();
  guard(lock, [&] { settle(); });
  lock.unlock();
  abandoned.request_stop();
}

void Scheduler::wait_for_head(const std::stop_token& stop) {
  check_for_interruption();
  // Before the lock, and so destroyed after it: its destructor waits for a callback under way.
  const std::stop_callback wake(stop, [&] {
    const std::lock_guard lock(mutex_);
    head_complete_.notify_one();
  });
  Lock lock(mutex_);
  if (!queue_.window().is_head_complete()) {
    consumer_waits_ = true;
    guard(lock, [&] { settle(); });
    try {
      wait_interruptibly(head_complete_, lock, [&] {
        return failure_ || queue_.window().is_head_complete() || stop.stop_requested();
      });
    } catch (...) {
      consumer_waits_ = false;
      throw;
    }
    consumer_waits_ = false;
  }
  if (failure_) std::rethrow_exception(failure_);
  if (stop.stop_requested()) throw Cancelled("loader: the batch is no longer wanted");
}

std::optional<Parcel> Scheduler::take_head(BatchSample& sample) {
  Lock lock(mutex_);
  sample.held_bytes = budget_.used();
  const std::shared_ptr<PendingBatch> head = queue_.window().pop();
  sample.epoch = head->place().epoch;
  sample.index = head->place().index;
  sample.ready = std::max(head->history().making.seconds(), 0.0);
  sample.is_cold_start |= std::exchange(has_restarted_, false);
  sample.ready_batches = queue_.window().complete_batches();
  sample.pending_reads = queue_.queued_reads() + readers_busy_;
  guard(lock, [&] { settle(); });
  lock.unlock();
  if (stream().feed != nullptr) has_room_.notify_one();
  sample.costs += head->history().costs;
  files_.check_reads_before(head->history().making.end);
  return head->deliver();
}

bool Scheduler::wait_for_room(const std::stop_token& stop) {
  Lock lock(mutex_);
  has_room_.wait(lock, stop, [&] { return !queue_.window().is_full(); });
  if (stop.stop_requested()) return false;
  feeding_since_ = meter_.mark();
  guard(lock, [&] { settle(); });
  return true;
}

void Scheduler::add(Arrival arrival, const std::stop_token& stop) {
  Lock lock(mutex_);
  guard(lock, [&] {
    const WorkMeter::Mark end = meter_.mark();
    const WorkMeter::Mark begin = std::exchange(feeding_since_, std::nullopt).value_or(end);
    PendingBatch* batch = nullptr;
    has_room_.wait(lock, stop, [&] {
      if (batch == nullptr && !stop.stop_requested()) batch = queue_.try_add(arrival);
      settle();
      return batch != nullptr;
    });
    if (batch != nullptr) meter_.finish_feeding(*batch, begin, end);
  });
}

void Scheduler::add_costs(const Costs& costs) {
  const std::lock_guard lock(mutex_);
  meter_.add(costs);
}

void Scheduler::set_consumer_computes(bool computes) {
  Lock lock(mutex_);
  consumer_computes_ = computes;
  guard(lock, [&] { settle(); });
}

std::vector<TimedExample> Scheduler::report(Profile& profile) const {
  profile.workers = workers_;
  worker_.maker().report(profile);
  profile.plan += tail().describe();
  const std::lock_guard lock(mutex_);
  queue_.report(profile);
  meter_.report(profile, stream().stages);
  return meter_.slowest().examples();
}

Situation Scheduler::situation() const {
  Situation situation{.stages = stream().stages,
                      .feed = stream().feed != nullptr ? stream().feed->traits().name : "",
                      .is_block_shuffled = stream().ordering->window_size() > 0,
                      .workers = workers_,
                      .budget = budget_.limit()};
  worker_.maker().describe(situation);
  const std::lock_guard lock(mutex_);
  meter_.describe(situation, stream().reader->size());
  // Four batches, each thread's scratch twice over, and as many examples as are read at a time.
  const Pace& pace = queue_.pace();
  const std::size_t ragged_rows = setting_.layout.has_ragged ? setting_.layout.rows : 0;
  const double example_bytes =
      situation.stored_bytes / std::max<double>(stream().reader->size(), 1);
  situation.ample_budget = 4 * setting_.layout.bytes +
                           (4 * ragged_rows + 2 * workers_) * pace.scratch_per_example() +
                           static_cast<std::size_t>(example_bytes * pace.readers());
  return situation;
}

void Scheduler::run_own_lane() {
  const DefaultFloatingPoint floating_point;
  Lock lock(mutex_);
  guard(lock, [&] {
    while (!stopping_ && own_awake_ <= own_lane_limit() && queue_.has_compute()) compute_one(lock);
    --own_awake_;
    settle();
  });
}

void Scheduler::run_shared_lane() {
  const DefaultFloatingPoint floating_point;
  const Stopwatch turn;
  Lock lock(mutex_);
  guard(lock, [&] {
    while (!stopping_ && turn.seconds() < shared_lane_seconds && queue_.has_compute()) {
      compute_one(lock);
    }
    --shared_awake_;
    settle();
  });
}

void Scheduler::run_read_lane() {
  Lock lock(mutex_);
  guard(lock, [&] {
    while (!stopping_ && readers_awake_ <= queue_.pace().readers() && queue_.has_reads()) {
      read_one(lock);
    }
    --readers_awake_;
  });
}

void Scheduler::compute_one(Lock& lock) {
  std::unique_ptr<Workspace> workspace = queue_.take_workspace();
  Task task = queue_.take_compute();
  meter_.begin(task);
  ++workers_busy_;
  settle();
  lock.unlock();
  Outcome outcome = worker_.compute(task, *workspace);
  lock.lock();
  --workers_busy_;
  queue_.return_workspace(std::move(workspace));
  finish(std::move(task), std::move(outcome));
}

void Scheduler::read_one(Lock& lock) {
  Task task = queue_.take_read();
  meter_.begin(task);
  ++readers_busy_;
  settle();
  lock.unlock();
  Outcome outcome = worker_.read(task);
  lock.lock();
  --readers_busy_;
  finish(std::move(task), std::move(outcome));
}

void Scheduler::finish(Task task, Outcome outcome) {
  meter_.finish(task, outcome, clock_seconds());
  queue_.finish(std::move(task), std::move(outcome));
  settle();
  // That was work from before a restart, whose memory a feed may be waiting for.
  if (stream().feed != nullptr && queue_.window().empty()) has_room_.notify_one();
}

void Scheduler::settle() {
  if (stopping_) return;
  queue_.advance();
  queue_.window().trim_spare_memory();
  meter_.observe({.busy_workers = workers_busy_,
                  .has_compute = queue_.has_compute(),
                  .reads_in_flight = readers_busy_ + (feeding_since_ ? 1 : 0),
                  .readers_are_full = queue_.has_reads(),
                  .lacks_memory = queue_.lacks_memory()});
  if (consumer_waits_ && queue_.window().is_head_complete()) {
    consumer_waits_ = false;
    head_complete_.notify_one();
  }
  // One lane of each kind at a time: each that finds work comes here, and so wakes the next.
  if (queue_.has_compute() && own_awake_ < own_lane_limit()) {
    own_lanes_.start();
    ++own_awake_;
  } else if (queue_.has_compute() && shared_awake_ < shared_lanes_.workers()) {
    shared_lanes_.start();
    ++shared_awake_;
  }
  if (queue_.has_reads() && readers_awake_ == readers_busy_ &&
      readers_awake_ < queue_.pace().readers()) {
    read_lanes_.start();
    ++readers_awake_;
  }
}

std::size_t Scheduler::own_lane_limit() const {
  const bool gives_way = consumer_computes_ && !consumer_waits_ && workers_ > 1;
  return own_workers_ - (gives_way ? 1 : 0);
}

void Scheduler::guard(Lock& lock, FunctionRef<void()> work) {
  try {
    work();
  } catch (...) {
    if (!lock.owns_lock()) lock.lock();
    failure_ = std::current_exception();
    stopping_ = true;
    head_complete_.notify_one();
  }
}

}  // namespace headrace::detail
