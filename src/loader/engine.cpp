#include "src/loader/engine.h"

#include "src/core/access.h"
#include "src/core/fail.h"

namespace headrace::detail {

Engine::Engine(const DataStream& stream, const LoaderOptions& options)
    : stream_(stream), scheduler_(Access::impl(stream), options), observer_(scheduler_, options) {}

void Engine::set_epoch(BatchPlace place) {
  if (place.index >= stream_.batches_per_epoch()) {
    fail<UsageError>("set_epoch: an epoch has {} batches, so it cannot start at batch {}",
                     stream_.batches_per_epoch(), place.index);
  }
  ++loop_;
  next_loop_ = place;
  scheduler_.seek(place);
}

std::uint64_t Engine::begin_loop() {
  const BatchPlace start = next_loop_;
  observer_.begin_epoch(start.epoch);
  scheduler_.seek(start);
  batches_left_ = stream_.batches_per_epoch() - start.index;
  next_loop_ = {start.epoch + 1, 0};
  return ++loop_;
}

std::optional<Batch> Engine::next(std::uint64_t loop) {
  if (loop != loop_) return std::nullopt;
  observer_.begin_wait();
  if (batches_left_ == 0) {
    observer_.end_epoch();
    ++loop_;
    return std::nullopt;
  }
  --batches_left_;
  BatchSample sample;
  Batch batch = scheduler_.next(sample);
  sample.examples = batch.size();
  observer_.end_wait(sample);
  latest_wait_ = sample.wait;
  return batch;
}

}  // namespace headrace::detail
