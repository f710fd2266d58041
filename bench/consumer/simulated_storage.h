#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "bench/common/clock.h"
#include "headrace/storage.h"

namespace headrace::bench {

/// Makes requests take the time that slow storage would. Any threads may use it.
class SlowDevice {
 public:
  struct Speed {
    /// What every request pays, wherever it is and whatever came before it.
    Seconds latency{};
    /// For all requests together: their transfers take turns.
    double bytes_per_second = 0;
    /// Whether the latencies take turns too, as a disk's seeks do, or overlap, as on a network.
    bool one_at_a_time = false;
  };

  explicit SlowDevice(const Speed& speed) : speed_(speed) {}

  /// Until then, requests cost nothing and are not counted.
  void turn_slow() { is_slow_ = true; }
  bool is_slow() const { return is_slow_; }

  /// Sleeps until a request made now would be complete.
  void serve(std::size_t bytes);

  std::uint64_t requests_served() const { return requests_served_; }
  std::uint64_t bytes_served() const { return bytes_served_; }

 private:
  Clock::time_point book(std::size_t bytes);

  Speed speed_;
  std::atomic<bool> is_slow_ = false;
  std::atomic<std::uint64_t> requests_served_ = 0;
  std::atomic<std::uint64_t> bytes_served_ = 0;
  std::mutex mutex_;
  Clock::time_point busy_until_;
};

/// The local files behind a device, which must outlive them. Each open and each read is a request,
/// and nothing is cached or read ahead.
std::shared_ptr<const Storage> simulated_storage(SlowDevice& device);

}  // namespace headrace::bench
