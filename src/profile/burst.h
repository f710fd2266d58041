#pragma once

#include <cstddef>
#include <cstdint>

#include "src/profile/period.h"

namespace headrace::detail {

/// Neighbouring batches whose pace means something only together.
///
/// From outside, a loader with several workers, or one that reads a chunk at a time, shows as one
/// long wait and then some batches that were ready. So does any loader after the consumer paused.
/// A loader that reports its own costs needs none of this, and each of its batches is a burst.
class Burst {
 public:
  Burst(const BatchSample& first, std::uint64_t number, double pace);

  /// Whether the next batch belongs to it, if the loader makes `workers` batches at once.
  bool takes(const BatchSample& next, double pace, std::size_t workers) const;
  void add(const BatchSample& next, double pace);

  const Period& batches() const { return batches_; }
  double mean_pace() const { return batches_.pace() / static_cast<double>(batches_.batches()); }

  /// Whether it began as the loader started, or jumped.
  bool is_cold_start() const { return is_cold_start_; }

  /// The batch at which a change that it shows began.
  std::uint64_t start_of_change(bool is_slower) const;

 private:
  Period batches_;
  bool is_cold_start_;
  std::uint64_t slowest_batch_;
  double slowest_pace_;
};

}  // namespace headrace::detail
