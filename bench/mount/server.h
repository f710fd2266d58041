#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "bench/common/clock.h"
#include "settings.h"

namespace headrace::bench {

/// Gives requests the time and the failures of a file server, and counts them. Any threads may use
/// it.
class FileServer {
 public:
  explicit FileServer(const MountSettings& settings) : settings_(settings) {}

  MountSettings settings() const;
  void change(const MountSettings& settings);

  /// Sleeps until a request made now would be complete.
  void serve(std::size_t bytes = 0);

  /// The `errno` with which to fail a read from `offset`, or without one an opening; 0 for none.
  int failure_of(const char* path, std::optional<std::int64_t> offset = std::nullopt);

  void count_lock();
  void count_lookup();

  /// Since the start, as JSON.
  std::string counts() const;

 private:
  Clock::time_point book(std::size_t bytes);

  mutable std::mutex mutex_;
  MountSettings settings_;
  Clock::time_point busy_until_;
  /// The failures since each request last worked.
  std::map<std::pair<std::string, std::optional<std::int64_t>>, std::size_t> failures_in_a_row_;

  std::uint64_t requests_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t failures_ = 0;
  std::uint64_t locks_ = 0;
  std::uint64_t lookups_ = 0;
};

}  // namespace headrace::bench
