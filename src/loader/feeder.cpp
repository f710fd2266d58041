#include "src/loader/feeder.h"

#include <numeric>

#include <pthread.h>

#include "src/system/threads/interruption.h"

namespace headrace::detail {

Feeder::Feeder(Scheduler& scheduler, const LoaderOptions& options)
    : scheduler_(scheduler), stream_(scheduler.stream()), producer_(stream_.feed->open(options)) {}

void Feeder::request_stop() {
  if (thread_.request_stop()) scheduler_.seek({});
}

void Feeder::stop() {
  if (thread_.joinable()) {
    request_stop();
    std::unique_lock lock(mutex_);
    wait_interruptibly(ended_, lock, [&] { return !is_running_; });
    lock.unlock();
    thread_.join();
  }
  producer_->give_back();
}

void Feeder::note_remaining(const WorkingBatch& batch) {
  if (batch.positions.size() == batch_size()) return;
  std::size_t begin = taken_ - batch_size();
  for (const std::size_t position : batch.positions) {
    if (position > begin) forget({begin, position});
    begin = position + 1;
  }
  forget({begin, taken_});
}

void Feeder::note_delivered(const WorkingBatch& batch) {
  if (batch.positions.empty()) return;
  const std::size_t end = batch.positions.back() + 1;
  forget({std::exchange(delivered_, end), end});
}

void Feeder::start(std::uint64_t epoch) {
  taken_ = delivered_ = 0;
  is_running_ = true;
  thread_ = std::jthread([this, epoch](const std::stop_token& stop) {
    run(epoch, stop);
    const std::lock_guard lock(mutex_);
    is_running_ = false;
    ended_.notify_one();
  });
}

void Feeder::run(std::uint64_t epoch, const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "headrace-feed");
  const Grouping grouping = stream_.ordering->grouping();
  std::size_t position = 0;
  const auto push = [&](BatchContents contents) {
    if (contents.size == 0 || (grouping.drop_last && contents.size < grouping.batch_size)) return;
    std::vector<std::size_t> positions(contents.size);
    std::iota(positions.begin(), positions.end(), position);
    position += contents.size;
    if (contents.indices.empty()) contents.indices = positions;
    contents.keys = stream_.reader;
    scheduler_.add({WorkingBatch{std::move(contents), epoch, std::move(positions)}}, stop);
    if (!scheduler_.wait_for_room(stop)) throw Cancelled("loader: it wants no more examples");
  };
  std::exception_ptr error;
  try {
    scheduler_.wait_for_room(stop);
    producer_->produce({stream_.options.seed, epoch, grouping, stop, push});
  } catch (...) {
    error = std::current_exception();
  }
  // This thread keeps no reference: ThreadSanitizer cannot see how libstdc++ counts them.
  if (error) scheduler_.add({.error = std::move(error)}, stop);
  scheduler_.add({}, stop);
}

}  // namespace headrace::detail
