#include "server.h"

#include <algorithm>
#include <thread>

#include <fmt/format.h>

namespace headrace::bench {
namespace {

Clock::duration ticks_in(double seconds) {
  return std::chrono::ceil<Clock::duration>(Seconds(seconds));
}

}  // namespace

MountSettings FileServer::settings() const {
  const std::lock_guard lock(mutex_);
  return settings_;
}

void FileServer::change(const MountSettings& settings) {
  const std::lock_guard lock(mutex_);
  settings_ = settings;
}

void FileServer::serve(std::size_t bytes) {
  std::this_thread::sleep_until(book(bytes));
}

Clock::time_point FileServer::book(std::size_t bytes) {
  const Clock::time_point now = Clock::now();
  const std::lock_guard lock(mutex_);
  ++requests_;
  bytes_ += bytes;
  const Clock::duration latency = ticks_in(settings_.latency_ms / 1000);
  const Clock::time_point transfer_start = settings_.one_at_a_time
                                               ? std::max(now, busy_until_) + latency
                                               : std::max(now + latency, busy_until_);
  const double speed = settings_.bytes_per_second;
  busy_until_ = transfer_start + ticks_in(speed > 0 ? static_cast<double>(bytes) / speed : 0);
  return busy_until_;
}

int FileServer::failure_of(const char* path, std::optional<std::int64_t> offset) {
  const std::lock_guard lock(mutex_);
  const std::size_t wanted = offset ? settings_.read_failures : settings_.open_failures;
  if (wanted == 0) return 0;
  std::size_t& so_far = failures_in_a_row_[{path, offset}];
  if (so_far >= wanted) {
    so_far = 0;
    return 0;
  }
  ++so_far;
  ++failures_;
  return settings_.error;
}

void FileServer::count_lock() {
  const std::lock_guard lock(mutex_);
  ++locks_;
}

void FileServer::count_lookup() {
  const std::lock_guard lock(mutex_);
  ++lookups_;
}

std::string FileServer::counts() const {
  const std::lock_guard lock(mutex_);
  return fmt::format(
      R"({{"requests": {}, "bytes": {}, "failures": {}, "locks": {}, "lookups": {}}})", requests_,
      bytes_, failures_, locks_, lookups_);
}

}  // namespace headrace::bench
