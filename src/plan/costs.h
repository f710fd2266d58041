#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "src/stream/stage_numbers.h"

namespace headrace::detail {

struct TimedExample {
  std::size_t index = 0;
  double seconds = 0;
  /// The stage in which it spent the most time.
  std::size_t stage = read_stage;
};

/// What making some examples took.
struct Costs {
  /// The workers' time in each stage; a stage past the end took none.
  std::vector<double> stage_seconds{};
  /// The read pool's time.
  double pool_seconds = 0;
  /// The workers' idle time while these examples were being read.
  double starved_seconds = 0;
  /// The workers' idle time for want of memory, while the consumer had no batch to take.
  double cramped_seconds = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t page_cache_reads = 0;
  std::uint64_t storage_reads = 0;
  std::uint64_t cache_hits = 0;
  std::uint64_t cache_misses = 0;
  /// The pixels in the windows, and in the whole images.
  std::uint64_t pixels_decoded = 0;
  std::uint64_t pixels_stored = 0;
  TimedExample slowest{};

  double seconds_in(std::size_t stage) const {
    return stage < stage_seconds.size() ? stage_seconds[stage] : 0;
  }
  double busy_seconds() const;

  /// Busy or held up: all the time that the workers could not have given to other examples.
  double worker_seconds() const { return busy_seconds() + starved_seconds + cramped_seconds; }

  Costs& operator+=(const Costs& more);

  /// Takes out a share of the times, and leaves the counts.
  Costs split_off(double share);
};

/// One delivered batch. Times are in seconds.
struct BatchSample {
  std::uint64_t epoch = 0;
  std::size_t index = 0;
  std::size_t examples = 0;
  /// When it was delivered, counted from the loader's start.
  double delivered_at = 0;
  double wait = 0;
  double ready = 0;
  /// The time that the consumer spent on the batch before this one.
  double consumer = 0;
  /// Whether the loader had just begun, or jumped, so that the consumer had to wait for it.
  bool is_cold_start = false;
  std::size_t ready_batches = 0;
  std::size_t pending_reads = 0;
  std::size_t held_bytes = 0;
  Costs costs{};
};

}  // namespace headrace::detail
