#include "src/loader/engine.h"

#include <algorithm>

#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/loader/state/saved_state.h"

namespace headrace::detail {
namespace {

std::size_t inner_loaders(const StreamDescription& stream) {
  return stream.feed != nullptr ? stream.feed->traits().inner_loaders : 0;
}

/// The options of each loader, where a feed has loaders of its own that share the memory.
LoaderOptions share_of(const LoaderOptions& options, const StreamDescription& stream) {
  const std::size_t inner = inner_loaders(stream);
  const std::size_t budget = options.memory_budget;
  const std::size_t least = least_budget(stream);
  if (budget > 0 && budget < least) fail_budget_too_small(budget, least);
  return {.workers = options.workers,
          .memory_budget = budget == 0 ? 0 : std::max<std::size_t>(budget / (inner + 1), 1),
          .cache_bytes = options.cache_bytes / std::max<std::size_t>(inner, 1),
          .trace = options.trace,
          .allocate_batch = options.allocate_batch};
}

}  // namespace

std::size_t least_budget(const StreamDescription& stream) {
  const std::size_t batch_bytes = BatchLayout(stream).bytes;
  if (stream.feed == nullptr) return batch_bytes;
  const Feed::Traits& traits = stream.feed->traits();
  return (traits.inner_loaders + 1) * std::max(batch_bytes, traits.least_share);
}

Engine::Engine(const DataStream& stream, const LoaderOptions& options, std::size_t loaders)
    : stream_(stream),
      scheduler_(Access::impl(stream), share_of(options, *Access::impl(stream)),
                 loaders * (inner_loaders(*Access::impl(stream)) + 1)),
      observer_(scheduler_, options),
      finisher_(scheduler_.tail()) {
  if (description().feed != nullptr) feeder_.emplace(scheduler_, share_of(options, description()));
}

void Engine::set_epoch(BatchPlace place) {
  if (place.epoch > last_start_epoch) {
    fail<UsageError>("set_epoch: expected an epoch from 0 to {}, got {}", last_start_epoch,
                     place.epoch);
  }
  if (place.index > 0) {
    description().require_length("set_epoch", "starts only at batch 0");
    if (place.index >= stream_.batches_per_epoch()) {
      fail<UsageError>("set_epoch: an epoch has {} batches, so it cannot start at batch {}",
                       stream_.batches_per_epoch(), place.index);
    }
  }
  is_looping_ = false;
  next_loop_ = place;
  go_to(place);
}

std::string Engine::state() {
  description().require_length("state", "cannot resume");
  return write_state(description(), data_fingerprint(), after_delivered_);
}

void Engine::restore(std::string_view state) {
  description().require_length("restore", "cannot resume");
  set_epoch(read_state(description(), data_fingerprint(), state));
}

std::string Engine::next_loop_state() {
  return write_state(description(), data_fingerprint(), next_loop_);
}

const Fingerprint& Engine::data_fingerprint() {
  if (!fingerprint_) fingerprint_ = fingerprint(*description().reader);
  return *fingerprint_;
}

void Engine::stop_feed() {
  is_fed_ = false;
  if (feeder_) feeder_->stop();
}

void Engine::go_to(BatchPlace place) {
  if (is_fed_ && !description().feed->traits().restarts) return;
  stop_feed();
  scheduler_.seek(place);
  finisher_.clear();
  sample_ = {};
  place_ = after_delivered_ = place;
  has_ended_ = false;
  requests_ = 0;
}

std::uint64_t Engine::begin_loop(const ByteTables& as_bytes,
                                 const std::shared_ptr<BatchMemory>& memory) {
  const BatchPlace start = next_loop_;
  ++loop_;  // First, since the wait for a feed to stop may be interrupted.
  observer_.begin_epoch(start.epoch);
  scheduler_.give_as(as_bytes, memory);
  go_to(start);
  if (feeder_ && !is_fed_) feeder_->start(start.epoch);
  is_fed_ = feeder_.has_value();
  is_looping_ = true;
  next_loop_ = {start.epoch + 1, 0};
  return loop_;
}

void Engine::request(BatchRequest request) {
  const StreamDescription& stream = description();
  if (!stream.ordering->takes_requests()) {
    fail<UsageError>("request: the stream has an order of its own; give it a RequestedScheme");
  }
  if (!is_looping_ || has_ended_)
    fail<UsageError>("request: no loop is under way; begin one first");
  const std::size_t most = stream.ordering->grouping().batch_size;
  if (request.indices.size() > most) {
    fail<UsageError>("request: it has {} examples, and the scheme's batch_size is {}",
                     request.indices.size(), most);
  }
  for (const std::size_t index : request.indices) {
    if (index < stream.reader->size()) continue;
    fail<UsageError>("request: there is no example {} among the {}", index, stream.reader->size());
  }
  scheduler_.request(std::make_shared<const BatchRequest>(std::move(request)));
  ++requests_;
}

std::optional<WorkingBatch> Engine::take_working_batch(const std::stop_token& stop) {
  has_ended_ |= description().ordering->takes_requests() && place_.index == requests_;
  if (has_ended_) return std::nullopt;
  scheduler_.wait_for_head(stop);  // An interruption leaves the place as it is.
  if (feeder_) {
    feeder_->note_taking();
  } else {
    place_ = place_.next(description().shares.batches());
    has_ended_ = place_.index == 0;
  }
  std::optional<WorkingBatch> batch = scheduler_.take_head(sample_);
  if (feeder_ && batch) feeder_->note_remaining(*batch);
  has_ended_ |= !batch;
  return batch;
}

std::optional<Batch> Engine::next(std::uint64_t loop, const std::stop_token& stop) {
  if (loop != loop_) {
    fail<UsageError>(
        "loader: another loop over it began before this one had ended; give that loop, or a look "
        "at one batch, a loader of its own");
  }
  if (!is_looping_) return std::nullopt;
  std::optional<WorkingBatch> batch = next_working_batch(stop);
  if (batch) {
    if (feeder_) feeder_->note_delivered(*batch);
    return Access::make<Batch>(std::make_shared<const BatchContents>(std::move(batch->contents)));
  }
  if (feeder_ && !description().feed->traits().restarts) {
    // What a regrouping has left over for `drop_last` goes back to its queue.
    if (finisher_.waiting_rows() == 0) feeder_->forget({});
    stop_feed();
  }
  return std::nullopt;
}

std::optional<WorkingBatch> Engine::next_working_batch(const std::stop_token& stop) {
  observer_.begin_wait();
  const auto source = [&] { return take_working_batch(stop); };
  BatchFinisher::Request request{source, stop};
  std::optional<WorkingBatch> batch = finisher_.next(request);
  if (!request.costs.stage_seconds.empty()) scheduler_.add_costs(request.costs);
  observer_.note_bad(finisher_.take_bad());
  if (!batch) {
    observer_.end_epoch();
    after_delivered_ = place_;
    is_fed_ = false;  // A queue in a merge may have more for the next epoch.
    is_looping_ = false;
    return std::nullopt;
  }

  sample_.costs += request.costs;
  sample_.examples = batch->contents.size;
  const auto waiting = static_cast<double>(finisher_.waiting_rows());
  Costs later =
      waiting > 0 ? sample_.costs.split_off(waiting / (waiting + sample_.examples)) : Costs();
  BatchSample sample = std::move(sample_);
  sample_ = {.epoch = sample.epoch, .index = sample.index, .costs = std::move(later)};
  observer_.end_wait(sample);
  latest_wait_ = sample.wait;
  after_delivered_ = place_;
  return batch;
}

}  // namespace headrace::detail
