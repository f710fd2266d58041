#pragma once

#include <cstddef>
#include <mutex>
#include <thread>

namespace headrace::bench {

/// Samples the process's resident anonymous memory every few milliseconds, on a thread of its own.
class MemoryWatch {
 public:
  MemoryWatch();

  /// The most bytes seen since the last call, now included.
  std::size_t take_peak();

 private:
  void sample();

  std::mutex mutex_;
  std::size_t peak_ = 0;
  std::jthread sampler_;
};

}  // namespace headrace::bench
