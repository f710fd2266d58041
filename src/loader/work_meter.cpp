#include "src/loader/work_meter.h"

#include <algorithm>

namespace headrace::detail {

void WorkMeter::observe(const PoolState& state, double now) {
  idle_.advance(now);
  idle_.set_state(state);
}

void WorkMeter::begin(Task& task, double now) {
  task.slow_seconds = slowest_.threshold();
  if (task.stage == Task::Stage::read) {
    task.starved_mark = idle_.advance(now).starved_per_read;
  }
}

void WorkMeter::finish(const Task& task, Outcome& outcome, double now) {
  const IdleMeter::Totals& idle = idle_.advance(now);
  Costs& costs = outcome.costs;
  if (task.stage == Task::Stage::read) {
    costs.starved_seconds = idle.starved_per_read - task.starved_mark;
  }
  costs.pool_seconds += std::exchange(of_blocks_.pool_seconds, 0);
  costs.starved_seconds += std::exchange(of_blocks_.starved_seconds, 0);
  costs.cramped_seconds =
      idle.workers_cramped - std::exchange(cramped_charged_, idle.workers_cramped);
  totals_ += costs;
  PendingBatch::History& history = task.batch->history();
  history.costs += costs;
  history.making.end = std::max(history.making.end, now);

  for (const TimedExample& example : outcome.slow_examples) slowest_.add(example);
  note(outcome.stored);
}

void WorkMeter::note(const StoredForm& stored) {
  if (stored.custom != nullptr && std::ranges::count(customs_, stored.custom) == 0) {
    customs_.push_back(stored.custom);
  }
  if (stored.bytes == 0) return;
  has_other_data_ |= stored.custom == nullptr;
  latest_stored_ = stored;
  stored_bytes_ += static_cast<double>(stored.bytes);
  ++stored_samples_;
}

WorkMeter::Mark WorkMeter::mark() {
  const double now = clock_seconds();
  return {now, idle_.advance(now).starved_per_read};
}

void WorkMeter::finish_feeding(PendingBatch& batch, Mark begin, Mark end) {
  PendingBatch::History& history = batch.history();
  history.making = {begin.time, end.time};
  history.costs.pool_seconds = end.time - begin.time;
  history.costs.starved_seconds = end.starved_per_read - begin.starved_per_read;
  totals_ += history.costs;
}

void WorkMeter::finish_block(Mark begin, Mark end) {
  of_blocks_.pool_seconds += end.time - begin.time;
  of_blocks_.starved_seconds += end.starved_per_read - begin.starved_per_read;
}

void WorkMeter::report(Profile& profile, const std::vector<std::string>& stage_names) const {
  IdleMeter until_now = idle_;
  const IdleMeter::Totals& idle = until_now.advance(clock_seconds());
  profile.stages.push_back({stage_names[read_stage],
                            totals_.seconds_in(read_stage) + totals_.pool_seconds,
                            idle.reads_starved, idle.reads_blocked});
  for (std::size_t stage = decode_stage; stage < stage_names.size(); ++stage) {
    profile.stages.push_back({stage_names[stage], totals_.seconds_in(stage), idle.workers_starved,
                              idle.workers_cramped + idle.workers_blocked});
  }
  profile.reads = {totals_.bytes_read, totals_.page_cache_reads, totals_.storage_reads};
  profile.cache.hits = totals_.cache_hits;
  profile.cache.misses = totals_.cache_misses;
}

void WorkMeter::describe(LoaderFacts& facts, std::size_t examples) const {
  for (const CustomTraits* custom : customs_) facts.customs.push_back(*custom);
  facts.has_other_data = has_other_data_;
  if (stored_samples_ == 0) return;
  facts.form = latest_stored_.form;
  facts.stored_bytes =
      stored_bytes_ / static_cast<double>(stored_samples_) * static_cast<double>(examples);
}

}  // namespace headrace::detail
