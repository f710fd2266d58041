#include "src/loader/worker.h"

#include <algorithm>

#include "src/core/elements.h"
#include "src/core/fail.h"
#include "src/image/bad_image.h"
#include "src/threads/floating_point.h"

namespace headrace::detail {
namespace {

Task& defer(Task& task, std::size_t row, Task::Stage stage, Outcome& outcome) {
  outcome.deferred.push_back({.batch = task.batch,
                              .first_row = row,
                              .stage = stage,
                              .fetched = std::move(task.fetched),
                              .shortage = task.shortage,
                              .is_alone = task.is_alone});
  return outcome.deferred.back();
}

/// An example is a hit if the cache had something of it, and lacked nothing.
void count_cache_use(const std::vector<Loaded>& records, Outcome& outcome) {
  if (std::ranges::any_of(records, &Loaded::is_miss)) {
    ++outcome.cache_misses;
  } else if (std::ranges::any_of(records, &Loaded::is_hit)) {
    ++outcome.cache_hits;
  }
}

}  // namespace

Worker::Worker(const BatchSetting& setting, std::size_t cache_bytes)
    : setting_(setting),
      stream_(*setting.stream),
      cache_(std::make_unique<Cache>(cache_bytes, stream_.reader->size())),
      blocks_(BlockBuffer::make(setting)) {
  const DefaultFloatingPoint for_the_tables;
  for (std::size_t source = 0; source < stream_.chains.size(); ++source) {
    sources_.emplace_back(stream_, source, *cache_);
  }
}

Outcome Worker::compute(Task& task, Workspace& workspace) const {
  PendingBatch& batch = *task.batch;
  std::vector<std::size_t> indices(task.rows);
  stream_.find_examples(batch.place().epoch, batch.first_position() + task.first_row, indices);
  std::vector<Loaded> records;
  Outcome outcome;
  for (std::size_t i = 0; i < task.rows && !batch.stop().stop_requested(); ++i) {
    const std::size_t row = task.first_row + i;
    attempt(task, row, indices[i], workspace.scratch, outcome, [&] {
      const Example example = example_at(batch, row, indices[i]);
      if (!task.fetched) {
        fetch(example, Fetch::Waiting::refused, workspace.scratch, workspace.route, records);
      }
      const std::vector<Loaded>& loaded = task.fetched ? task.fetched->records : records;
      transform(batch, row, example, loaded, workspace);
      count_cache_use(loaded, outcome);
      ++outcome.rows_finished;
    });
    outcome.scratch_bytes = std::max(outcome.scratch_bytes, workspace.scratch.used());
    workspace.scratch.reset();
  }
  task.fetched.reset();
  outcome.completed_batch = batch.finish_rows(outcome.rows_finished);
  return outcome;
}

Outcome Worker::read(Task& task) const {
  const DefaultFloatingPoint for_the_window;
  PendingBatch& batch = *task.batch;
  std::size_t index = 0;
  stream_.find_examples(batch.place().epoch, batch.first_position() + task.first_row, {&index, 1});
  auto fetched = std::make_unique<Fetched>(setting_.budget);
  Outcome outcome;
  attempt(task, task.first_row, index, fetched->scratch, outcome, [&] {
    Route route;
    const Example example = example_at(batch, task.first_row, index);
    fetch(example, Fetch::Waiting::allowed, fetched->scratch, route, fetched->records);
    defer(task, task.first_row, Task::Stage::compute, outcome).fetched = std::move(fetched);
  });
  outcome.completed_batch = batch.finish_rows(outcome.rows_finished);
  return outcome;
}

void Worker::attempt(Task& task, std::size_t row, std::size_t index, const Scratch& scratch,
                     Outcome& outcome, FunctionRef<void()> work) const {
  std::exception_ptr error;
  try {
    return work();
  } catch (const WouldBlock&) {
    defer(task, row, Task::Stage::read, outcome);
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

void Worker::fetch(const Example& example, Fetch::Waiting waiting, Scratch& scratch, Route& route,
                   std::vector<Loaded>& records) const {
  const auto read_buffered = [&](const Extent& extent, std::uint8_t* buffer) {
    return blocks_ != nullptr && blocks_->read(example, waiting, extent, buffer);
  };
  records.resize(sources_.size());
  for (std::size_t source = 0; source < records.size(); ++source) {
    const SourceLoader& loader = sources_[source];
    const auto choose_window = [&](Size stored, int orientation) {
      return loader.window_for(records[source], stored, orientation, example, route);
    };
    loader.fetch(example, {scratch, waiting, choose_window, read_buffered}, records[source]);
  }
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

void Worker::report(Profile& profile) const {
  for (const SourceLoader& source : sources_) profile.plan += source.describe() + '\n';
  profile.cache.capacity = cache_->capacity();
  profile.cache.bytes = cache_->bytes();
}

}  // namespace headrace::detail
