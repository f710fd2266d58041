#include "src/loader/work_queue.h"

#include <algorithm>

namespace headrace::detail {
namespace {

constexpr std::size_t most_oversized_keys = 16;

Task pop(std::deque<Task>& queue) {
  Task task = std::move(queue.front());
  queue.pop_front();
  return task;
}

}  // namespace

WorkQueue::WorkQueue(const BatchSetting& setting, std::size_t workers)
    : setting_(setting), window_(setting, workers), pace_(workers) {}

void WorkQueue::advance() {
  if (alone_) return;
  Budget& budget = setting_.budget;
  budget.set_reserve(pace_.scratch_reserve(budget.limit() - setting_.layout.bytes));
  if (!starved_.empty() ||
      (window_.empty() && budget.available(Use::scratch) < setting_.layout.bytes)) {
    for (const auto& workspace : idle_workspaces_) workspace->scratch.release();
  }
  feed_starved();
  if (starved_.empty()) return window_.admit();
  const bool stopped = running_ == 0 && ready_.empty() && reads_.empty();
  if (stopped && !window_.is_head_complete()) run_oldest_alone();
}

PendingBatch* WorkQueue::try_add(Arrival& arrival) {
  const bool is_oversized = arrival.bytes() > setting_.budget.limit();
  const std::size_t first = is_oversized ? arrival.parcel->contents.indices[0] : 0;
  PendingBatch* batch = window_.try_add(arrival, running_ > 0);
  if (batch != nullptr && is_oversized) note_oversized(first);
  return batch;
}

void WorkQueue::feed_starved() {
  while (!starved_.empty()) {
    const OutOfBudget shortage = starved_.front().shortage;
    if (promised_ + shortage.bytes > setting_.budget.available(shortage.use)) return;
    Task task = pop(starved_);
    task.is_starved = false;
    enqueue(std::move(task));
  }
}

void WorkQueue::run_oldest_alone() {
  std::erase_if(starved_, [&](const Task& task) { return !window_.is_head(*task.batch); });
  window_.evict_all_but_head();
  for (Task& task : starved_) task.fetched.reset();
  Task task = pop(starved_);
  task.is_starved = false;
  task.is_alone = alone_ = true;
  setting_.budget.lift_limit();
  enqueue(std::move(task));
}

void WorkQueue::end_alone(const Task& task) {
  alone_ = false;
  if (setting_.budget.restore_limit()) note_oversized(task.batch->indices()[task.first_row]);
}

void WorkQueue::note_oversized(std::size_t index) {
  ++oversized_count_;
  if (oversized_keys_.size() == most_oversized_keys) return;
  std::string key = setting_.stream->reader->key(index);
  if (std::ranges::count(oversized_keys_, key) == 0) oversized_keys_.push_back(std::move(key));
}

bool WorkQueue::has_compute() const {
  // With reads already queued for every reader, more would only tie up memory in empty batches.
  const bool may_begin = !alone_ && starved_.empty() && reads_.size() < Pace::most_readers;
  return !ready_.empty() || (may_begin && window_.has_unclaimed_rows());
}

Task WorkQueue::take_compute() {
  ++running_;
  Task task = ready_.empty() ? window_.claim(pace_.rows_per_task()) : pop(ready_);
  task.times_every_row = !pace_.examples_are_tiny();
  return task;
}

bool WorkQueue::lacks_memory() const {
  return !window_.is_head_complete() && (alone_ || !starved_.empty() || window_.lacks_memory());
}

std::unique_ptr<Workspace> WorkQueue::take_workspace() {
  if (idle_workspaces_.empty()) return std::make_unique<Workspace>(setting_.budget);
  std::unique_ptr<Workspace> workspace = std::move(idle_workspaces_.back());
  idle_workspaces_.pop_back();
  return workspace;
}

void WorkQueue::return_workspace(std::unique_ptr<Workspace> workspace) {
  Scratch& scratch = workspace->scratch;
  if (alone_ || scratch.capacity() > 2 * pace_.scratch_per_example()) scratch.release();
  idle_workspaces_.push_back(std::move(workspace));
}

Task WorkQueue::take_read() {
  ++running_;
  return pop(reads_);
}

void WorkQueue::finish(Task task, Outcome outcome) {
  const double seconds = outcome.time.seconds();
  --running_;
  promised_ -= task.shortage.bytes;
  if (task.stage == Task::Stage::read) {
    pace_.note_read(seconds);
  } else if (outcome.deferred.empty()) {
    pace_.note_compute(outcome.rows_finished, seconds, outcome.scratch_bytes);
  }
  if (!window_.contains(*task.batch)) outcome = {};
  if (task.is_alone && outcome.deferred.empty()) end_alone(task);
  window_.count_finished(*task.batch, outcome.rows_finished);
  for (Task& deferred : outcome.deferred) enqueue(std::move(deferred));
}

void WorkQueue::enqueue(Task task) {
  if (!task.is_starved) promised_ += task.shortage.bytes;
  auto& queue = task.is_starved ? starved_ : task.stage == Task::Stage::read ? reads_ : ready_;
  const auto place = std::ranges::upper_bound(queue, task.order(), {}, &Task::order);
  queue.insert(place, std::move(task));
}

std::stop_source WorkQueue::restart(BatchPlace place) {
  for (std::deque<Task>* queue : {&reads_, &ready_}) {
    for (const Task& task : *queue) {
      promised_ -= task.shortage.bytes;
      if (task.is_alone) end_alone(task);
    }
    queue->clear();
  }
  starved_.clear();
  return window_.restart(place);
}

void WorkQueue::report(Profile& profile) const {
  profile.memory_budget = setting_.budget.limit();
  profile.peak_bytes = setting_.budget.peak();
  profile.oversized_count = oversized_count_;
  profile.oversized_keys = oversized_keys_;
}

}  // namespace headrace::detail
