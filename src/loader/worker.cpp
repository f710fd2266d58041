#include "src/loader/worker.h"

#include <algorithm>

#include "src/core/elements.h"
#include "src/core/fail.h"
#include "src/image/bad_image.h"
#include "src/io/waiting.h"
#include "src/threads/floating_point.h"

namespace headrace::detail {
namespace {

Task& defer(Task& task, std::size_t row, Task::Stage stage, Outcome& outcome) {
  outcome.deferred.push_back({.batch = task.batch,
                              .first_row = row,
                              .stage = stage,
                              .fetched = std::move(task.fetched),
                              .shortage = task.shortage,
                              .is_alone = task.is_alone,
                              .missed_page_cache = task.missed_page_cache});
  return outcome.deferred.back();
}

/// An example is a hit if the cache had something of it, and lacked nothing.
void count_cache_use(const std::vector<Loaded>& records, Costs& costs) {
  if (std::ranges::any_of(records, &Loaded::is_miss)) {
    ++costs.cache_misses;
  } else if (std::ranges::any_of(records, &Loaded::is_hit)) {
    ++costs.cache_hits;
  }
}

void note_time(const TimedExample& example, const Task& task, Outcome& outcome) {
  if (example.seconds > outcome.costs.slowest.seconds) outcome.costs.slowest = example;
  if (example.seconds > task.slow_seconds) outcome.slow_examples.push_back(example);
}

}  // namespace

Worker::Worker(const BatchSetting& setting, const LoaderOptions& options)
    : setting_(setting),
      stream_(*setting.stream),
      cache_(std::make_unique<Cache>(options.cache_bytes, stream_.reader->size())),
      blocks_(BlockBuffer::make(setting)),
      trace_(TraceLog::of(options.trace)) {
  const DefaultFloatingPoint for_the_tables;
  for (std::size_t source = 0; source < stream_.chains.size(); ++source) {
    has_plain_steps_ |= sources_.emplace_back(stream_, source, *cache_).has_plain_steps();
  }
}

Outcome Worker::compute(Task& task, Workspace& workspace) const {
  const Stopwatch time;
  PendingBatch& batch = *task.batch;
  std::vector<std::size_t> indices(task.rows);
  stream_.find_examples(batch.place().epoch, batch.first_position() + task.first_row, indices);
  std::vector<Loaded> records;
  Outcome outcome;
  Laps& laps = workspace.laps;
  laps.begin_task(outcome.costs, stream_.stages.size());
  for (std::size_t i = 0; i < task.rows && !batch.stop().stop_requested(); ++i) {
    const std::size_t row = task.first_row + i;
    laps.begin_example(indices[i], i == 0 || task.times_every_row || has_plain_steps_,
                       task.fetched ? task.fetched->seconds : 0);
    attempt(task, row, indices[i], workspace.scratch, outcome, [&] {
      const Example example = example_at(batch, row, indices[i]);
      if (!task.fetched) {
        const std::uint64_t bytes =
            fetch(example, Fetch::Waiting::refused, workspace.scratch, workspace.route, records);
        outcome.costs.bytes_read += bytes;
        outcome.costs.page_cache_reads += bytes > 0 ? 1 : 0;
        laps.charge(read_stage);
      }
      const std::vector<Loaded>& loaded = task.fetched ? task.fetched->records : records;
      transform(batch, row, example, loaded, workspace);
      count_cache_use(loaded, outcome.costs);
      note_time(laps.example(), task, outcome);
      if (i == 0) outcome.stored = stored_form(example, loaded);
      ++outcome.rows_finished;
    });
    outcome.scratch_bytes = std::max(outcome.scratch_bytes, workspace.scratch.used());
    workspace.scratch.reset();
  }
  task.fetched.reset();
  outcome.completed_batch = batch.finish_rows(outcome.rows_finished);
  outcome.time = time.interval();
  laps.end_task(outcome.time.seconds());
  if (trace_) trace(task, outcome);
  return outcome;
}

Outcome Worker::read(Task& task) const {
  const Stopwatch time;
  const DefaultFloatingPoint for_the_window;
  PendingBatch& batch = *task.batch;
  std::size_t index = 0;
  stream_.find_examples(batch.place().epoch, batch.first_position() + task.first_row, {&index, 1});
  auto fetched = std::make_unique<Fetched>(setting_.budget);
  Outcome outcome;
  attempt(task, task.first_row, index, fetched->scratch, outcome, [&] {
    Route route;
    const Example example = example_at(batch, task.first_row, index);
    const std::uint64_t sleeps = task.missed_page_cache ? 0 : thread_sleeps();
    outcome.costs.bytes_read =
        fetch(example, Fetch::Waiting::allowed, fetched->scratch, route, fetched->records);
    const bool has_waited = task.missed_page_cache || thread_sleeps() > sleeps;
    ++(has_waited ? outcome.costs.storage_reads : outcome.costs.page_cache_reads);
    fetched->seconds = time.seconds();
    defer(task, task.first_row, Task::Stage::compute, outcome).fetched = std::move(fetched);
  });
  outcome.completed_batch = batch.finish_rows(outcome.rows_finished);
  outcome.time = time.interval();
  outcome.costs.pool_seconds = outcome.time.seconds();
  if (trace_) trace(task, outcome);
  return outcome;
}

void Worker::attempt(Task& task, std::size_t row, std::size_t index, const Scratch& scratch,
                     Outcome& outcome, FunctionRef<void()> work) const {
  std::exception_ptr error;
  const std::uint64_t misses = page_cache_misses();
  try {
    return work();
  } catch (const WouldBlock&) {
    defer(task, row, Task::Stage::read, outcome).missed_page_cache = page_cache_misses() > misses;
    return;
  } catch (const OutOfBudget& refused) {
    // The estimate leaves out what it would have asked for next. Doubling bounds the tries.
    const std::size_t bytes = std::max(scratch.used() + refused.bytes, 2 * task.shortage.bytes);
    Task& starved = defer(task, row, task.stage, outcome);
    starved.shortage = {bytes, refused.use};
    starved.is_starved = true;
    return;
  } catch (const BadImage& cause) {
    const std::string origin = stream_.reader->origin(index);
    error = std::make_exception_ptr(DataError(fmt::format("{}: {}", origin, cause.what())));
  } catch (...) {
    error = std::current_exception();
  }
  task.batch->record_error(row, std::move(error));
  ++outcome.rows_finished;
}

Example Worker::example_at(const PendingBatch& batch, std::size_t row, std::size_t index) const {
  return {.reader = *stream_.reader,
          .index = index,
          .seed = stream_.seed,
          .epoch = batch.place().epoch,
          .position = batch.first_position() + row,
          .stop = batch.stop()};
}

std::uint64_t Worker::fetch(const Example& example, Fetch::Waiting waiting, Scratch& scratch,
                            Route& route, std::vector<Loaded>& records) const {
  const auto read_buffered = [&](const Extent& extent, std::uint8_t* buffer) {
    return blocks_ != nullptr && blocks_->read(example, waiting, extent, buffer);
  };
  records.resize(sources_.size());
  std::uint64_t bytes = 0;
  for (std::size_t source = 0; source < records.size(); ++source) {
    const SourceLoader& loader = sources_[source];
    const auto choose_window = [&](Size stored, int orientation) {
      return loader.window_for(records[source], stored, orientation, example, route);
    };
    const Fetch fetch(scratch, waiting, choose_window, read_buffered);
    loader.fetch(example, fetch, records[source]);
    bytes += fetch.bytes_read();
  }
  return bytes;
}

void Worker::transform(PendingBatch& batch, std::size_t row, const Example& example,
                       const std::vector<Loaded>& records, Workspace& workspace) const {
  std::vector<Piece> pieces(setting_.layout.has_ragged ? sources_.size() : 0);
  for (std::size_t source = 0; source < sources_.size(); ++source) {
    sources_[source].run(records[source], example, workspace, [&](const Shape& shape) {
      if (!setting_.layout.slots[source].is_ragged) return batch.slot(source, row);
      const DType dtype = stream_.schema.sources[source].dtype;
      pieces[source].lease = setting_.budget.take(byte_count(dtype, shape), Use::stored);
      pieces[source].tensor = uninitialised_tensor(dtype, shape);
      return pieces[source].tensor.bytes().data();
    });
  }
  if (!pieces.empty()) batch.store(row, pieces);
}

StoredForm Worker::stored_form(const Example& example, const std::vector<Loaded>& records) const {
  using Form = Situation::Form;
  if (std::ranges::any_of(records, &Loaded::is_hit)) return {};
  if (example.reader.is_packed()) {
    return {Form::pack, example.reader.extent(example.index).value_or(Extent{}).size};
  }
  StoredForm stored{Form::arrays};
  for (std::size_t source = 0; source < records.size(); ++source) {
    if (example.reader.is_in_memory(source)) continue;
    const Record& record = records[source].record;
    if (std::holds_alternative<EncodedImage>(record)) stored.form = Form::image_files;
    stored.bytes += bytes_to_keep(record, size_of(example.reader.schema().sources[source].dtype));
  }
  return stored;
}

void Worker::trace(const Task& task, const Outcome& outcome) const {
  const TraceLog::Subject batch{task.batch->place().epoch, task.batch->place().index};
  if (task.stage == Task::Stage::read)
    return trace_->add_span("reader", "read", outcome.time, batch);
  // The task's time in each stage, end to end; a span for each example would be too many.
  Interval span{0, outcome.time.begin};
  for (std::size_t stage = 0; stage < stream_.stages.size(); ++stage) {
    span = {span.end, span.end + outcome.costs.seconds_in(stage)};
    if (span.seconds() > 0) trace_->add_span("worker", stream_.stages[stage], span, batch);
  }
}

void Worker::describe(Situation& situation) const {
  situation.cache_capacity = cache_->capacity();
  for (const SourceLoader& source : sources_) {
    const PlacedStep* last = source.last_of_prefix();
    if (last == nullptr || last->output.is_ragged()) continue;
    situation.prefix_bytes += static_cast<double>(stream_.reader->size()) *
                              byte_count(last->output.dtype, last->output.shape);
    situation.prefix_end = std::max(situation.prefix_end, last->stage + 1);
  }
}

void Worker::report(Profile& profile) const {
  for (const SourceLoader& source : sources_) profile.plan += source.describe() + '\n';
  profile.cache.capacity = cache_->capacity();
  profile.cache.bytes = cache_->bytes();
}

}  // namespace headrace::detail
