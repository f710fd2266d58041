#include "src/loader/work_queue.h"

#include <algorithm>

namespace headrace::detail {
namespace {

constexpr std::size_t most_oversized_keys = 16;

/// So that one block that happens to be in the page cache does not end the reading ahead.
constexpr std::size_t most_rows_vouched_by_block = 32;

Task pop(std::deque<Task>& queue) {
  Task task = std::move(queue.front());
  queue.pop_front();
  return task;
}

}  // namespace

WorkQueue::WorkQueue(const BatchSetting& setting, std::size_t workers)
    : setting_(setting),
      workers_(workers),
      batches_(setting, workers),
      blocks_(setting, batches_, workers),
      estimates_(workers, batches_.most_rows()),
      largest_batch_bytes_(setting.layout.bytes) {
  idle_workspaces_.reserve(workers);
}

MemoryNeeds WorkQueue::memory_needs() const {
  const bool reads_blocks = blocks_are_useful();
  // Rows are read twice as far ahead as there are readers.
  const bool reads_rows = estimates_.reads_wait() && !reads_blocks;
  const std::size_t rows_read =
      reads_rows ? 2 * estimates_.readers() * estimates_.rows_per_read() : 0;
  const std::size_t rows_begun =
      std::min(2 * workers_ * estimates_.rows_per_task() + rows_read, batches_.most_rows());
  // Besides those, three batches are ready, or wait for one slow row.
  const std::size_t batch_rows = std::max<std::size_t>(setting_.layout.rows, 1);
  const std::size_t batches = 3 + (rows_begun + batch_rows - 1) / batch_rows;
  const std::size_t scratch = estimates_.scratch_per_example();
  return {.head = setting_.layout.bytes,
          .largest_batch = largest_batch_bytes_,
          .batches = batches * largest_batch_bytes_ + rows_read * estimates_.bytes_per_read(),
          .blocks = reads_blocks ? blocks_.wanted_bytes() : 0,
          .scratch = workers_ * (scratch + scratch / 4),
          .example_scratch = scratch};
}

bool WorkQueue::blocks_are_useful() const {
  if (!estimates_.reads_wait() || blocks_.example_bytes() == 0) return false;
  // In the data's own order, small windows of large images are still read by themselves.
  const bool is_asked_for = setting_.stream->ordering->block_group_size() > 1;
  return is_asked_for ||
         blocks_.example_bytes() <= static_cast<double>(estimates_.whole_read_bytes());
}

void WorkQueue::advance() {
  if (alone_) return;
  Budget& budget = setting_.budget;
  const std::size_t block_share = fit_budget(budget, memory_needs());
  estimates_.allow_readers(budget.limit());
  if (!starved_.empty() ||
      (batches_.empty() && budget.available(Use::scratch) < setting_.layout.bytes)) {
    for (const auto& workspace : idle_workspaces_) workspace->scratch.release();
  }
  feed_starved();
  if (!starved_.empty()) {
    if (is_stopped()) run_oldest_alone();
    return;
  }
  blocks_.advance(blocks_are_useful(), block_share);
  // Blocks that are ready to be read come before any more batches, which they are to fill.
  if (batches_.empty() || !blocks_.has_task()) batches_.admit();
  if (is_stopped() && blocks_.lacks_memory()) blocks_.give_up_next_rows_blocks();
}

bool WorkQueue::is_stopped() const {
  return running_ == 0 && ready_.empty() && reads_.empty() && !batches_.is_head_complete();
}

PendingBatch* WorkQueue::try_add(FeedResult& fed) {
  largest_batch_bytes_ = std::max(largest_batch_bytes_, fed.bytes());
  fit_budget(setting_.budget, memory_needs());
  const bool is_oversized = fed.bytes() > setting_.budget.limit();
  const std::size_t first = is_oversized ? fed.batch->contents.indices[0] : 0;
  PendingBatch* batch = batches_.try_add(fed, running_ > 0);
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
  std::erase_if(starved_, [&](const Task& task) { return !batches_.is_head(*task.batch); });
  batches_.evict_all_but_head();
  blocks_.clear();
  for (Task& task : starved_) {
    task.fetched.reset();
    task.blocks.reset();
  }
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

WorkQueue::Start WorkQueue::next_start() const {
  if (alone_ || !starved_.empty() || !batches_.has_unclaimed_rows()) return Start::nowhere;
  if (blocks_.holds_rows_back()) return Start::nowhere;
  // A filter may turn a row away by its label, before anything is read for it.
  if (!setting_.stream->segments[0].gates.empty()) return Start::worker;
  return estimates_.reads_wait() && !blocks_.has_most_of_next_rows() ? Start::read_pool
                                                                     : Start::worker;
}

Task WorkQueue::claim(std::size_t most_rows) {
  const std::shared_ptr<BlockGroup>* group = blocks_.next_rows_group();
  if (group == nullptr) return batches_.claim(most_rows);
  Task task = batches_.claim(std::min(most_rows, (*group)->end - batches_.next_row().position));
  task.blocks = *group;
  return task;
}

bool WorkQueue::has_compute() const {
  // With reads already queued for every reader, more would only tie up memory in empty batches.
  return !ready_.empty() ||
         (next_start() == Start::worker && reads_.size() < estimates_.reader_limit());
}

Task WorkQueue::take_compute() {
  ++running_;
  Task task = ready_.empty() ? claim(estimates_.rows_per_task()) : pop(ready_);
  task.times_every_row = !estimates_.examples_are_tiny();
  task.usual_scratch = estimates_.scratch_per_example();
  return task;
}

std::unique_ptr<Workspace> WorkQueue::take_workspace() {
  if (idle_workspaces_.empty()) return nullptr;
  std::unique_ptr<Workspace> workspace = std::move(idle_workspaces_.back());
  idle_workspaces_.pop_back();
  return workspace;
}

void WorkQueue::return_workspace(std::unique_ptr<Workspace> workspace) {
  idle_workspaces_.push_back(std::move(workspace));
}

bool WorkQueue::has_block_task() const {
  return !alone_ && starved_.empty() && blocks_.has_task() && reading_ < estimates_.reader_limit();
}

BlockTask WorkQueue::take_block_task() {
  ++running_;
  ++reading_;
  return blocks_.take_task();
}

bool WorkQueue::wants_to_read() const {
  if (!reads_.empty()) return true;
  // Rows that only wait for a worker would go cold in memory, and gain nothing.
  return next_start() == Start::read_pool && ready_.size() < 2 * estimates_.readers();
}

bool WorkQueue::has_room_to_read() const {
  if (!reads_.empty() || (running_ == 0 && ready_.empty())) return true;
  const std::size_t rows = rows_being_read_ + estimates_.rows_per_read();
  return rows * estimates_.bytes_per_read() <= setting_.budget.available(Use::stored);
}

bool WorkQueue::has_read() const {
  return wants_to_read() && reading_ < estimates_.readers() && has_room_to_read();
}

bool WorkQueue::readers_are_full() const {
  return wants_to_read() && reading_ >= estimates_.readers();
}

Task WorkQueue::take_read() {
  const std::size_t most_rows = estimates_.rows_per_read();
  Task task = reads_.empty() ? claim(most_rows) : pop(reads_);
  if (task.rows > most_rows) {
    Task& rest = reads_.emplace_front(task);
    rest.first_row += most_rows;
    rest.rows -= most_rows;
    task.rows = most_rows;
  }
  task.stage = Task::Stage::read;
  task.whole_read_bytes = task.shortage.bytes == 0 ? estimates_.whole_read_bytes() : 0;
  ++running_;
  ++reading_;
  rows_being_read_ += task.rows;
  return task;
}

bool WorkQueue::lacks_memory() const {
  if (batches_.is_head_complete()) return false;
  return alone_ || !starved_.empty() || batches_.lacks_memory() || blocks_.lacks_memory() ||
         (wants_to_read() && !has_room_to_read());
}

void WorkQueue::finish(const Task& task, Outcome& outcome) {
  learn(task, outcome);
  --running_;
  if (task.stage == Task::Stage::read) {
    --reading_;
    rows_being_read_ -= task.rows;
  }
  promised_ -= task.shortage.bytes;
  if (!batches_.contains(*task.batch)) outcome = {};
  if (task.is_alone && outcome.deferred.empty()) end_alone(task);
  batches_.count_finished(*task.batch, outcome.rows_finished);
  for (Task& deferred : outcome.deferred) enqueue(std::move(deferred));
}

void WorkQueue::finish(const BlockTask& task, const Outcome& outcome) {
  --running_;
  --reading_;
  blocks_.finish(task);
  if (task.block == nullptr) return;
  estimates_.note_block(outcome.time.seconds(), reading_ + 1);
  if (outcome.has_asked_to_wait) return estimates_.note_wait();
  estimates_.note_at_hand(std::min(task.block->examples, most_rows_vouched_by_block));
}

void WorkQueue::learn(const Task& task, const Outcome& outcome) {
  const double seconds = outcome.time.seconds();
  if (task.stage == Task::Stage::read) {
    estimates_.note_reads(outcome.rows_fetched, seconds, outcome.fetched_bytes, reading_);
    estimates_.note_at_hand(outcome.rows_at_hand);
  } else {
    if (outcome.deferred.empty()) estimates_.note_compute(outcome.rows_finished, seconds);
    estimates_.note_scratch(outcome.scratch_bytes);
  }
  const Costs& costs = outcome.costs;
  estimates_.note_bytes_read(costs.page_cache_reads + costs.storage_reads, costs.bytes_read);
  if (outcome.has_asked_to_wait) estimates_.note_wait();
  largest_batch_bytes_ = std::max(largest_batch_bytes_, outcome.batch_bytes);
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
  blocks_.clear();
  return batches_.restart(place);
}

void WorkQueue::report(Profile& profile) const {
  profile.memory_budget = setting_.budget.limit();
  profile.peak_bytes = setting_.budget.peak();
  profile.oversized_count = oversized_count_;
  profile.oversized_keys = oversized_keys_;
}

}  // namespace headrace::detail
