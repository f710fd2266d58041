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

/// What the code that a task runs finds on its thread, however deep.
struct TaskScope {
  TaskScope(const BatchSetting& setting, const std::stop_token& token)
      : pages(setting.pages), files(setting.files), stop(token) {
    CallTimer::forget_sleeps();
  }

  Current<LargeAllocator> pages;
  Current<FileWatch> files;
  CurrentStop stop;
};

Task& defer(const Task& task, std::size_t first_row, std::size_t end_row, Task::Stage stage,
            Outcome& outcome) {
  Task& deferred = outcome.deferred.emplace_back(task);
  deferred.first_row = first_row;
  deferred.rows = end_row - first_row;
  deferred.stage = stage;
  return deferred;
}

/// For a row that held `held` bytes when it was refused more.
void starve(const Task& task, std::size_t row, std::size_t held, const OutOfBudget& refused,
            Outcome& outcome) {
  Task& starved = defer(task, row, row + 1, task.stage, outcome);
  // The estimate leaves out what it would have asked for next. Doubling bounds the tries.
  starved.shortage = {std::max(held + refused.bytes, 2 * task.shortage.bytes), refused.use};
  starved.is_starved = true;
}

const Block* block_of(const Task& task, std::size_t row) {
  if (task.blocks == nullptr) return nullptr;
  return task.blocks->block_at(task.batch->first_position() + row);
}

HeldBytes bytes_in(const Block* block) {
  return block != nullptr ? HeldBytes{block->extent, block->bytes.get()} : HeldBytes{};
}

/// Nothing after a failure: the reader then meets it too, and names the example.
HeldBytes read_whole(const Extent& extent, const Fetch& fetch) {
  try {
    return {extent, std::as_bytes(*fetch.read(extent)).data()};
  } catch (const std::exception&) {
    return {};
  }
}

void count_read(std::uint64_t bytes, bool has_waited, Costs& costs) {
  costs.bytes_read += bytes;
  ++(has_waited ? costs.storage_reads : costs.page_cache_reads);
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
  PendingBatch& batch = *task.batch;
  const TaskScope scope(setting_, batch.stop());
  Outcome outcome;
  if (stream_.feed == nullptr) {
    workspace.timer.begin_task(outcome.costs, stream_.stages.size());
    compute_rows(task, workspace, outcome);
    outcome.time = time.interval();
    workspace.timer.end_task(outcome.time.seconds());
  } else {
    outcome.rows_finished = task.rows;
    outcome.time = time.interval();
  }
  const bool is_last = batch.finish_rows(outcome.rows_finished);
  // Only an example may pass the budget, so one that is allowed to makes no copies.
  if (is_last && !task.is_alone) outcome.costs += batch.finish_early(workspace);
  const std::size_t kept =
      task.is_alone ? 0 : 2 * std::max(task.usual_scratch, outcome.scratch_bytes);
  if (workspace.scratch.capacity() > kept) workspace.scratch.release();
  outcome.batch_bytes = batch.bytes();
  if (trace_) trace(task, outcome);
  return outcome;
}

void Worker::compute_rows(Task& task, Workspace& workspace, Outcome& outcome) const {
  PendingBatch& batch = *task.batch;
  if (task.fetched == nullptr) find_examples(task);
  std::vector<Loaded> records;
  for (std::size_t row = task.first_row; row < task.end_row() && !batch.stop().stop_requested();
       ++row) {
    if (row + 1 < task.end_row()) maker_.prefetch(batch.indices()[row + 1]);
    std::size_t scratch_bytes = 0;
    try {
      if (!compute_row(task, row, records, workspace, outcome)) {
        // The rows after it would wait too, unless they are in a block or a filter turns them away.
        const bool has_gates = !stream_.segments[0].gates.empty();
        const std::size_t first = row;
        while (!has_gates && row + 1 < task.end_row() && block_of(task, row + 1) == nullptr) ++row;
        defer(task, first, row + 1, Task::Stage::read, outcome);
        outcome.has_asked_to_wait = true;
      }
    } catch (const OutOfBudget& refused) {
      starve(task, row, workspace.scratch.used(), refused, outcome);
      if (refused.use == Use::scratch) scratch_bytes = refused.bytes;
    } catch (...) {
      handle(current_failure(*stream_.reader, batch.indices()[row]), task, row, outcome);
    }
    scratch_bytes += workspace.scratch.used();
    outcome.scratch_bytes = std::max(outcome.scratch_bytes, scratch_bytes);
    workspace.scratch.reset();
  }
  // Here, so that they are not freed under the scheduler's lock.
  task.fetched.reset();
  task.blocks.reset();
}

bool Worker::compute_row(Task& task, std::size_t row, std::vector<Loaded>& own_records,
                         Workspace& workspace, Outcome& outcome) const {
  using Result = ExampleMaker::Result;
  FetchedRow* fetched = task.fetched ? &task.fetched->rows[row - task.fetched->first_row] : nullptr;
  std::vector<Loaded>& records = fetched != nullptr ? fetched->records : own_records;
  const PlacedExample example = example_at(*task.batch, row);
  const bool is_timed = row == task.first_row || task.times_every_row || maker_.is_uneven();
  workspace.timer.begin_example(example.index, is_timed, fetched != nullptr ? fetched->seconds : 0);

  const Block* block = block_of(task, row);
  const Fetch fetch(workspace.scratch, Fetch::Waiting::refused, bytes_in(block));
  const Result result =
      maker_.make(*task.batch, row, example, fetch, fetched, records, workspace, outcome.costs);
  if (result == Result::pending) return false;
  if (result == Result::turned_away) {
    task.batch->leave_out(row);
  } else if (row == task.first_row) {
    outcome.stored = maker_.stored_form(example, records);
  }
  if (fetch.bytes_read() > 0)
    count_read(fetch.bytes_read(), block != nullptr && block->has_waited, outcome.costs);
  note_time(workspace.timer.example(), task, outcome);
  ++outcome.rows_finished;
  return true;
}

Outcome Worker::read(Task& task) const {
  const Stopwatch time;
  const TaskScope scope(setting_, task.batch->stop());
  const DefaultFloatingPoint floating_point;  // It draws the window, as a worker will again.
  find_examples(task);
  auto fetched = std::make_shared<Fetched>(setting_.budget, task.first_row);
  Scratch whole(setting_.budget, Use::stored);
  ExampleState state;
  Outcome outcome;
  std::size_t row = task.first_row;
  try {
    do {
      FetchedRow got = read_row(task, row, fetched->scratch, whole, state);
      if (got.bytes_read > 0 || got.has_asked_to_wait)
        count_read(got.bytes_read, got.has_waited, outcome.costs);
      outcome.has_asked_to_wait |= got.has_asked_to_wait;
      // What a block serves says nothing of the storage.
      if (block_of(task, row) == nullptr && !got.has_asked_to_wait) ++outcome.rows_at_hand;
      outcome.fetched_bytes = fetched->scratch.used();
      fetched->rows.push_back(std::move(got));
      ++row;
    } while (row < task.end_row() && time.seconds() < longest_read_task &&
             !task.batch->stop().stop_requested());
  } catch (const OutOfBudget& refused) {
    const std::size_t held = fetched->scratch.used() - outcome.fetched_bytes + whole.used();
    starve(task, row++, held, refused, outcome);
  }
  if (row < task.end_row()) defer(task, row, task.end_row(), Task::Stage::read, outcome);
  task.blocks.reset();
  outcome.rows_fetched = fetched->rows.size();
  if (outcome.rows_fetched > 0) {
    const std::size_t end_row = task.first_row + outcome.rows_fetched;
    defer(task, task.first_row, end_row, Task::Stage::compute, outcome).fetched =
        std::move(fetched);
  }
  outcome.time = time.interval();
  outcome.costs.pool_seconds = outcome.time.seconds();
  if (trace_) trace(task, outcome);
  return outcome;
}

FetchedRow Worker::read_row(const Task& task, std::size_t row, Scratch& scratch, Scratch& whole,
                            ExampleState& state) const {
  const PlacedExample example = example_at(*task.batch, row);
  const Block* block = block_of(task, row);
  const CallTimer timer;
  whole.reset();
  const Fetch fetch_whole(whole, Fetch::Waiting::allowed);
  HeldBytes held = bytes_in(block);
  if (block == nullptr && maker_.reads_in_parts() && !maker_.is_cached(example.index)) {
    const std::optional<Extent> extent = example.reader.extent(example.index);
    if (extent && extent->size <= task.whole_read_bytes) held = read_whole(*extent, fetch_whole);
  }
  const Fetch fetch(scratch, Fetch::Waiting::allowed, held);
  FetchedRow fetched;
  maker_.read_ahead(example, fetch, state, fetched);
  const CallTimer::Result time = timer.stop();
  fetched.seconds = time.seconds;
  fetched.bytes_read = fetch.bytes_read();
  fetched.has_asked_to_wait = fetch.has_asked_to_wait() || fetch_whole.has_asked_to_wait();
  fetched.has_waited =
      (fetched.has_asked_to_wait && time.has_waited) || (block != nullptr && block->has_waited);
  return fetched;
}

Outcome Worker::read(const BlockTask& task) const {
  const Stopwatch time;
  const TaskScope scope(setting_, task.group->stop);
  Outcome outcome;
  if (task.block != nullptr) {
    outcome.has_asked_to_wait = !task.block->read();
  } else {
    task.group->find_blocks(stream_, task.most_block_bytes,
                            [&](std::size_t index) { return maker_.is_cached(index); });
  }
  outcome.time = time.interval();
  outcome.costs.pool_seconds = outcome.time.seconds();
  if (trace_)
    trace_->add_span("reader", "read", outcome.time,
                     TraceLog::Subject{task.group->epoch,
                                       task.group->begin / stream_.shares.global_batch_size()});
  return outcome;
}

void Worker::find_examples(const Task& task) const {
  task.batch->allocate();
  const std::span<std::size_t> indices = task.batch->indices().subspan(task.first_row, task.rows);
  if (const BatchRequest* request = task.batch->request(); request && task.substitute == 0) {
    std::ranges::copy(std::span(request->indices).subspan(task.first_row, task.rows),
                      indices.begin());
    return;
  }
  const std::uint64_t epoch = task.batch->epoch_of_draws();
  std::size_t position = task.batch->first_position() + task.first_row;
  if (task.substitute > 0) {
    // Drawing a position, not an example, keeps to the scheme's weights.
    Random random(stream_.options.seed, "substitute", {epoch, position, task.substitute});
    position = random.integer(0, stream_.epoch_size() - 1);
  }
  stream_.find_examples(epoch, position, indices);
}

PlacedExample Worker::example_at(PendingBatch& batch, std::size_t row) const {
  return {.reader = *stream_.reader,
          .index = batch.indices()[row],
          .seed = stream_.options.seed,
          .epoch = batch.epoch_of_draws(),
          .position = batch.first_position() + row,
          .stop = batch.stop()};
}

void Worker::handle(Failure failure, Task& task, std::size_t row, Outcome& outcome) const {
  PendingBatch& batch = *task.batch;
  const OnError on_error = failure.bad ? stream_.options.on_error : OnError::fail;
  if (on_error != OnError::fail && task.substitute == 0) batch.record_bad(row, *failure.bad);
  if (on_error == OnError::substitute && task.substitute < most_substitutes) {
    Task& again = defer(task, row, row + 1, Task::Stage::compute, outcome);
    again.fetched.reset();
    again.blocks.reset();
    ++again.substitute;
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
