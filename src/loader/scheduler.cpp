#include "src/loader/scheduler.h"

#include <algorithm>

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

}  // namespace

/// Holds the scheduler's lock, and times that. As it lets go, it does what was put off until then.
class Scheduler::Lock {
 public:
  explicit Lock(Scheduler& scheduler) : scheduler_(scheduler), held_(scheduler.mutex_) {}
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    if (is_held()) unlock();
  }

  bool is_held() const { return held_.owns_lock(); }

  /// In `clock_seconds`.
  double taken_at() const { return taken_at_; }

  void lock() {
    held_.lock();
    taken_at_ = clock_seconds();
  }

  void unlock() {
    const Wakes wakes = std::exchange(scheduler_.wakes_, {});
    scheduler_.lock_seconds_ += clock_seconds() - taken_at_;
    held_.unlock();
    scheduler_.wake(wakes);
    scheduler_.queue_.batches().trim_spare_memory();
  }

  /// Runs a wait on a condition variable, which must check its condition first.
  void wait(FunctionRef<void(std::unique_lock<std::mutex>&)> wait_with) {
    unlock();
    held_.lock();
    try {
      wait_with(held_);
    } catch (...) {
      taken_at_ = clock_seconds();
      throw;
    }
    taken_at_ = clock_seconds();
  }

 private:
  Scheduler& scheduler_;
  std::unique_lock<std::mutex> held_;
  double taken_at_ = clock_seconds();
};

Scheduler::Scheduler(const std::shared_ptr<const StreamDescription>& stream,
                     const LoaderOptions& options, std::size_t loaders)
    : workers_(choose_workers(options)),
      budget_(make_budget(options.memory_budget, BatchLayout(*stream).bytes, loaders)),
      pages_(std::make_shared<PagePool>(budget_)),
      setting_{stream, BatchLayout(*stream),  Tail(*stream), budget_, *pages_,
               files_, options.allocate_batch},
      worker_(setting_, options),
      queue_(setting_, workers_),
      meter_(workers_),
      shared_lanes_(workers_ - 1, [this] { run_shared_lane(); }),
      own_workers_(workers_ - shared_lanes_.workers()),
      own_lanes_("headrace-work", own_workers_, [this] { run_own_lane(); }),
      read_lanes_("headrace-read", WorkEstimates::most_readers, [this] { run_read_lane(); }) {
  Lock lock(*this);
  guard(lock, [&] { settle(); });
}

Scheduler::~Scheduler() {
  Lock lock(*this);
  stopping_ = true;
  restart({}, lock);
  // A lane of one kind starts those of another, so all stop before any is destroyed.
  read_lanes_.close();
  own_lanes_.close();
  shared_lanes_.close();
  pages_->close();  // Batches that the consumer still has keep the pool alive.
}

void Scheduler::seek(BatchPlace place) {
  Lock lock(*this);
  const bool has_own_order = stream().feed == nullptr && !stream().ordering->takes_requests();
  if (!has_own_order || queue_.batches().head_place() != place) restart(place, lock);
}

void Scheduler::request(std::shared_ptr<const BatchRequest> request) {
  Lock lock(*this);
  guard(lock, [&] {
    queue_.batches().request(std::move(request));
    settle();
  });
}

void Scheduler::give_as(const ByteTables& tables, const std::shared_ptr<BatchMemory>& memory) {
  BatchForm form;
  // A feed makes its batches itself.
  if (stream().feed == nullptr && !setting_.allocate) form.memory = memory;
  const std::vector<SourceSpec>& made = stream().segments[0].schema.sources;
  for (std::size_t source = 0; source < made.size(); ++source) {
    if (tables.contains(made[source].name)) form.as_bytes.push_back(source);
  }
  Lock lock(*this);
  if (queue_.batches().set_form(form)) restart(queue_.batches().head_place(), lock);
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
  const std::stop_callback on_stop(stop, [&] {
    const std::lock_guard lock(mutex_);
    head_complete_.notify_one();
  });
  Lock lock(*this);
  if (!queue_.batches().is_head_complete()) {
    consumer_waits_ = true;
    guard(lock, [&] { settle(); });
    try {
      lock.wait([&](std::unique_lock<std::mutex>& held) {
        wait_interruptibly(head_complete_, held, [&] {
          return failure_ || queue_.batches().is_head_complete() || stop.stop_requested();
        });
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

std::optional<WorkingBatch> Scheduler::take_head(BatchSample& sample) {
  Lock lock(*this);
  sample.held_bytes = budget_.used();
  const std::shared_ptr<PendingBatch> head = queue_.batches().pop();
  sample.epoch = head->place().epoch;
  sample.index = head->place().index;
  sample.ready = std::max(head->history().making.seconds(), 0.0);
  sample.is_cold_start |= std::exchange(has_restarted_, false);
  sample.ready_batches = queue_.batches().complete_batches();
  sample.pending_reads = queue_.pending_reads();
  note_room();
  guard(lock, [&] { settle(); });
  lock.unlock();
  sample.costs += head->history().costs;
  files_.check_reads_before(head->history().making.end);
  return head->deliver();
}

bool Scheduler::wait_for_room(const std::stop_token& stop) {
  Lock lock(*this);
  lock.wait([&](std::unique_lock<std::mutex>& held) {
    has_room_.wait(held, stop, [&] { return !queue_.batches().is_full(); });
  });
  if (stop.stop_requested()) return false;
  feeding_since_ = meter_.mark();
  guard(lock, [&] { settle(); });
  return true;
}

void Scheduler::add(FeedResult fed, const std::stop_token& stop) {
  Lock lock(*this);
  guard(lock, [&] {
    const WorkMeter::Mark end = meter_.mark();
    const WorkMeter::Mark begin = std::exchange(feeding_since_, std::nullopt).value_or(end);
    while (!stop.stop_requested()) {
      PendingBatch* batch = queue_.try_add(fed);
      settle();
      if (batch != nullptr) return meter_.finish_feeding(*batch, begin, end);
      const std::uint64_t seen = room_changes_;
      lock.wait([&](std::unique_lock<std::mutex>& held) {
        has_room_.wait(held, stop, [&] { return room_changes_ != seen; });
      });
    }
    settle();
  });
}

void Scheduler::add_costs(const Costs& costs) {
  const std::lock_guard lock(mutex_);
  meter_.add(costs);
}

void Scheduler::set_consumer_computes(bool computes) {
  Lock lock(*this);
  consumer_computes_ = computes;
  guard(lock, [&] { settle(); });
}

std::vector<TimedExample> Scheduler::report(Profile& profile) const {
  profile.workers = workers_;
  worker_.maker().report(profile);
  profile.plan += tail().describe();
  const std::lock_guard lock(mutex_);
  profile.lock_seconds = lock_seconds_;
  queue_.report(profile);
  meter_.report(profile, stream().stages);
  return meter_.slowest().examples();
}

LoaderFacts Scheduler::facts() const {
  LoaderFacts facts{.stages = stream().stages,
                    .feed = stream().feed != nullptr ? stream().feed->traits().name : "",
                    .is_block_shuffled = stream().ordering->block_group_size() > 1,
                    .workers = workers_,
                    .budget = budget_.limit()};
  worker_.maker().describe(facts);
  const std::lock_guard lock(mutex_);
  meter_.describe(facts, stream().reader->size());
  facts.ample_budget = queue_.memory_needs().total();
  return facts;
}

void Scheduler::run_own_lane() {
  const DefaultFloatingPoint floating_point;
  Outcome outcome;
  Lock lock(*this);
  guard(lock, [&] {
    while (own_awake_ <= own_lane_limit() && compute_one(lock, outcome)) {
    }
    --own_awake_;
    settle();
  });
}

void Scheduler::run_shared_lane() {
  const DefaultFloatingPoint floating_point;
  Outcome outcome;
  Lock lock(*this);
  const double end_of_turn = lock.taken_at() + shared_lane_seconds;
  guard(lock, [&] {
    while (lock.taken_at() < end_of_turn && compute_one(lock, outcome)) {
    }
    --shared_awake_;
    settle();
  });
}

void Scheduler::run_read_lane() {
  Outcome outcome;
  Lock lock(*this);
  guard(lock, [&] {
    while (read_one(lock, outcome)) {
    }
    --readers_awake_;
    settle();
  });
}

bool Scheduler::compute_one(Lock& lock, Outcome& outcome) {
  if (stopping_ || !queue_.has_compute()) return false;
  std::unique_ptr<Workspace> workspace = queue_.take_workspace();
  Task task = queue_.take_compute();
  meter_.begin(task, lock.taken_at());
  ++workers_busy_;
  settle();
  lock.unlock();
  if (workspace == nullptr) workspace = std::make_unique<Workspace>(budget_);
  outcome = worker_.compute(task, *workspace);
  lock.lock();
  --workers_busy_;
  queue_.return_workspace(std::move(workspace));
  finish(task, outcome, lock.taken_at());
  if (!queue_.has_compute()) settle();
  return true;
}

bool Scheduler::read_one(Lock& lock, Outcome& outcome) {
  if (stopping_) return false;
  if (queue_.has_block_task()) {
    read_block(lock);
    return true;
  }
  if (!queue_.has_read()) return false;
  Task task = queue_.take_read();
  meter_.begin(task, lock.taken_at());
  ++readers_busy_;
  settle();
  lock.unlock();
  outcome = worker_.read(task);
  lock.lock();
  --readers_busy_;
  finish(task, outcome, lock.taken_at());
  if (!queue_.has_read()) settle();
  return true;
}

void Scheduler::read_block(Lock& lock) {
  BlockTask task = queue_.take_block_task();
  const WorkMeter::Mark begin = meter_.mark();
  ++readers_busy_;
  settle();
  lock.unlock();
  const Outcome outcome = worker_.read(task);
  lock.lock();
  --readers_busy_;
  meter_.finish_block(begin, meter_.mark());
  queue_.finish(task, outcome);
  task = {};  // After a restart, this frees the group's memory.
  settle();
}

void Scheduler::finish(const Task& task, Outcome& outcome, double now) {
  meter_.finish(task, outcome, now);
  queue_.finish(task, outcome);
  // That was work from before a restart, whose memory a feed may be waiting for.
  if (queue_.batches().empty()) note_room();
}

void Scheduler::note_room() {
  ++room_changes_;
  wakes_.feed = stream().feed != nullptr;
}

void Scheduler::settle() {
  if (stopping_) return;
  queue_.advance();
  const bool has_compute = queue_.has_compute();
  meter_.observe({.busy_workers = workers_busy_,
                  .has_compute = has_compute,
                  .reads_in_flight = readers_busy_ + (feeding_since_ ? 1 : 0),
                  .readers_are_full = queue_.readers_are_full(),
                  .lacks_memory = queue_.lacks_memory()},
                 clock_seconds());
  if (consumer_waits_ && queue_.batches().is_head_complete()) {
    consumer_waits_ = false;
    wakes_.consumer = true;
  }
  // One lane of each kind at a time: each that finds work comes here, and so wakes the next.
  if (has_compute && own_awake_ < own_lane_limit()) {
    ++wakes_.own_lanes;
    ++own_awake_;
  } else if (has_compute && shared_awake_ < shared_lanes_.workers()) {
    ++wakes_.shared_lanes;
    ++shared_awake_;
  }
  if (readers_awake_ == readers_busy_ && (queue_.has_block_task() || queue_.has_read())) {
    ++wakes_.read_lanes;
    ++readers_awake_;
  }
}

void Scheduler::wake(const Wakes& wakes) {
  if (wakes.consumer) head_complete_.notify_one();
  if (wakes.feed) has_room_.notify_one();
  try {
    for (std::size_t lane = 0; lane < wakes.own_lanes; ++lane) own_lanes_.start();
    for (std::size_t lane = 0; lane < wakes.shared_lanes; ++lane) shared_lanes_.start();
    for (std::size_t lane = 0; lane < wakes.read_lanes; ++lane) read_lanes_.start();
  } catch (...) {
    const std::lock_guard lock(mutex_);
    fail_with_current_exception();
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
    if (!lock.is_held()) lock.lock();
    fail_with_current_exception();
  }
}

void Scheduler::fail_with_current_exception() {
  failure_ = std::current_exception();
  stopping_ = true;
  head_complete_.notify_one();
}

}  // namespace headrace::detail
