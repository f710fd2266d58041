#include "memory_watch.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <string>
#include <utility>

#include "headrace/error.h"

namespace headrace::bench {
namespace {

constexpr std::chrono::milliseconds sampling_period(5);

std::size_t anonymous_bytes() {
  const std::string label = "RssAnon:";
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(label)) return std::stoull(line.substr(label.size())) * 1024;
  }
  throw IoError("/proc/self/status: cannot read RssAnon");
}

}  // namespace

MemoryWatch::MemoryWatch()
    : peak_(anonymous_bytes()), sampler_([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          sample();
          std::this_thread::sleep_for(sampling_period);
        }
      }) {}

std::size_t MemoryWatch::take_peak() {
  sample();
  const std::lock_guard lock(mutex_);
  return std::exchange(peak_, 0);
}

void MemoryWatch::sample() {
  const std::size_t bytes = anonymous_bytes();
  const std::lock_guard lock(mutex_);
  peak_ = std::max(peak_, bytes);
}

}  // namespace headrace::bench
