#include "src/loader/engine.h"

#include "src/core/access.h"
#include "src/core/fail.h"

namespace headrace::detail {

Engine::Engine(const DataStream& stream, const LoaderOptions& options)
    : stream_(stream), scheduler_(Access::impl(stream), options) {}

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
  recorder_.begin_epoch(start.epoch);
  scheduler_.seek(start);
  batches_left_ = stream_.batches_per_epoch() - start.index;
  next_loop_ = {start.epoch + 1, 0};
  return ++loop_;
}

std::optional<Batch> Engine::next(std::uint64_t loop) {
  if (loop != loop_) return std::nullopt;
  if (batches_left_ == 0) {
    recorder_.end_epoch();
    ++loop_;
    return std::nullopt;
  }
  --batches_left_;
  const Stopwatch wait;
  Batch batch = scheduler_.next();
  recorder_.add_batch(batch.size(), wait.seconds());
  return batch;
}

Profile Engine::profile() const {
  Profile profile;
  recorder_.report(profile);
  scheduler_.report(profile);
  return profile;
}

}  // namespace headrace::detail
