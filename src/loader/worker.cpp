#include "src/loader/worker.h"

#include <algorithm>

#include "src/base/core/current.h"
#include "src/base/core/fail.h"
#include "src/system/files/waiting.h"
#include "src/system/machine/floating_point.h"
#include "src/system/threads/cancellation.h"

namespace headrace::detail {
namespace {

/// Even if nine examples in ten are bad, this many fail together once in 500 billion tries.
constexpr std::size_t most_substitutes = 256;

Task& defer(Task& task, std::size_t row, Task::Stage stage, Outcome& outcome) {
  outcome.deferred.push_back({.batch = task.batch,
                              .first_row = row,
                              .stage = stage,
                              .fetched = std::move(task.fetched),
                              .shortage = task.shortage,
                              .is_alone = task.is_alone,
                              .missed_page_cache = task.missed_page_cache,
                              .substitute = task.substitute});
  return outcome.deferred.back();
}

void note_time(const TimedExample& example, const Task& task, Outcome& outcome) {
  if (example.seconds > outcome.costs.slowest.seconds) outcome.costs.slowest = example;
  if (example.seconds > task.slow_seconds) outcome.slow_examples.push_back(example);
}

}  // namespace

Worker::Worker(const BatchSetting& setting, const LoaderOptions& options)
    : setting_(setting),
      stream_(*setting.stream),
      maker_(setting, options),
      trace_(TraceLog::of(options.trace)) {}

Outcome Worker::compute(Task& task, Workspace& workspace) const {
  const Stopwatch time;
  const Current<LargeAllocator> pages(setting_.pages);
  const Current<FileWatch> files(setting_.files);
  const CurrentStop stop(task.batch->stop());
  PendingBatch& batch = *task.batch;
  Outcome outcome;
  if (stream_.feed == nullptr) {
    workspace.laps.begin_task(outcome.costs, stream_.stages.size());
    compute_rows(task, workspace, outcome);
    outcome.time = time.interval();
    workspace.laps.end_task(outcome.time.seconds());
  } else {
    outcome.rows_finished = task.rows;
    outcome.time = time.interval();
  }
  const bool is_last = batch.finish_rows(outcome.rows_finished);
  // Only an example may pass the budget, so one that is allowed to makes no copies.
  if (is_last && !task.is_alone) outcome.costs += batch.finish_early(workspace);
  if (trace_) trace(task, outcome);
  return outcome;
}

void Worker::compute_rows(Task& task, Workspace& workspace, Outcome& outcome) const {
  PendingBatch& batch = *task.batch;
  find_examples(task);
  std::vector<Loaded> records;
  const std::size_t end = task.first_row + task.rows;
  for (std::size_t row = task.first_row; row < end && !batch.stop().stop_requested(); ++row) {
    if (row + 1 < end) maker_.prefetch(batch.indices()[row + 1]);
    const bool is_timed = row == task.first_row || task.times_every_row || maker_.is_uneven();
    workspace.laps.begin_example(batch.indices()[row], is_timed,
                                 task.fetched ? task.fetched->seconds : 0);
    attempt(task, row, workspace.scratch, outcome, [&] {
      compute_row(task, row, task.fetched ? task.fetched->records : records, workspace, outcome);
      note_time(workspace.laps.example(), task, outcome);
      ++outcome.rows_finished;
    });
    outcome.scratch_bytes = std::max(outcome.scratch_bytes, workspace.scratch.used());
    workspace.scratch.reset();
  }
  task.fetched.reset();
}

void Worker::compute_row(Task& task, std::size_t row, std::vector<Loaded>& records,
                         Workspace& workspace, Outcome& outcome) const {
  const PlacedExample example = example_at(*task.batch, row);
  if (!maker_.make(*task.batch, row, example, task.fetched.get(), records, workspace,
                   outcome.costs)) {
    return task.batch->leave_out(row);
  }
  if (row == task.first_row) outcome.stored = maker_.stored_form(example, records);
}

Outcome Worker::read(Task& task) const {
  const Stopwatch time;
  const Current<LargeAllocator> pages(setting_.pages);
  const Current<FileWatch> files(setting_.files);
  const CurrentStop stop(task.batch->stop());
  const DefaultFloatingPoint for_the_window;
  PendingBatch& batch = *task.batch;
  auto fetched = std::make_unique<Fetched>(setting_.budget);
  Outcome outcome;
  attempt(task, task.first_row, fetched->scratch, outcome, [&] {
    const PlacedExample example = example_at(batch, task.first_row);
    const std::uint64_t sleeps = task.missed_page_cache ? 0 : thread_sleeps();
    outcome.costs.bytes_read += maker_.read_ahead(example, *fetched);
    const bool has_waited = task.missed_page_cache || thread_sleeps() > sleeps;
    ++(has_waited ? outcome.costs.storage_reads : outcome.costs.page_cache_reads);
    fetched->seconds = time.seconds();
    defer(task, task.first_row, Task::Stage::compute, outcome).fetched = std::move(fetched);
  });
  batch.finish_rows(outcome.rows_finished);
  outcome.time = time.interval();
  outcome.costs.pool_seconds = outcome.time.seconds();
  if (trace_) trace(task, outcome);
  return outcome;
}

void Worker::find_examples(const Task& task) const {
  const std::uint64_t epoch = task.batch->place().epoch;
  std::size_t position = task.batch->first_position() + task.first_row;
  if (task.substitute > 0) {
    // Drawing a position, not an example, keeps to the scheme's weights.
    Random random(stream_.options.seed, "substitute", {epoch, position, task.substitute});
    position = random.integer(0, stream_.epoch_size() - 1);
  }
  stream_.find_examples(epoch, position, task.batch->indices().subspan(task.first_row, task.rows));
}

PlacedExample Worker::example_at(PendingBatch& batch, std::size_t row) const {
  return {.reader = *stream_.reader,
          .index = batch.indices()[row],
          .seed = stream_.options.seed,
          .epoch = batch.place().epoch,
          .position = batch.first_position() + row,
          .stop = batch.stop()};
}

void Worker::attempt(Task& task, std::size_t row, const Scratch& scratch, Outcome& outcome,
                     FunctionRef<void()> work) const {
  const std::uint64_t misses = page_cache_misses();
  try {
    work();
  } catch (const WouldBlock&) {
    defer(task, row, Task::Stage::read, outcome).missed_page_cache = page_cache_misses() > misses;
  } catch (const OutOfBudget& refused) {
    // The estimate leaves out what it would have asked for next. Doubling bounds the tries.
    const std::size_t bytes = std::max(scratch.used() + refused.bytes, 2 * task.shortage.bytes);
    Task& starved = defer(task, row, task.stage, outcome);
    starved.shortage = {bytes, refused.use};
    starved.is_starved = true;
  } catch (...) {
    handle(current_failure(*stream_.reader, task.batch->indices()[row]), task, row, outcome);
  }
}

void Worker::handle(Failure failure, Task& task, std::size_t row, Outcome& outcome) const {
  PendingBatch& batch = *task.batch;
  const OnError on_error = failure.bad ? stream_.options.on_error : OnError::fail;
  if (on_error != OnError::fail && task.substitute == 0) batch.record_bad(row, *failure.bad);
  if (on_error == OnError::substitute && task.substitute < most_substitutes) {
    task.fetched.reset();
    ++defer(task, row, Task::Stage::compute, outcome).substitute;
    return;
  }
  if (on_error == OnError::substitute) {
    failure.error = std::make_exception_ptr(DataError(fmt::format(
        "{}: {}; it is the last of {} substitutes in a row that were all bad",
        stream_.reader->origin(batch.indices()[row]), failure.bad->error, most_substitutes)));
  }
  if (on_error == OnError::skip) {
    batch.leave_out(row);
  } else {
    batch.record_error(row, std::move(failure.error));
  }
  ++outcome.rows_finished;
}

void Worker::trace(const Task& task, const Outcome& outcome) const {
  const TraceLog::Subject batch{task.batch->place().epoch, task.batch->place().index};
  if (task.stage == Task::Stage::read) {
    return trace_->add_span("reader", "read", outcome.time, batch);
  }
  // The task's time in each stage, end to end; a span for each example would be too many.
  Interval span{0, outcome.time.begin};
  for (std::size_t stage = 0; stage < stream_.stages.size(); ++stage) {
    span = {span.end, span.end + outcome.costs.seconds_in(stage)};
    if (span.seconds() > 0) trace_->add_span("worker", stream_.stages[stage], span, batch);
  }
}

}  // namespace headrace::detail
