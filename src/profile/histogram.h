#pragma once

#include <array>
#include <cstdint>

#include "headrace/profile.h"

namespace headrace::detail {

/// Counts times in buckets that grow geometrically, so its size is constant. Not thread-safe.
class Histogram {
 public:
  void add(double milliseconds);

  /// All zero while it is empty.
  Distribution distribution() const;

 private:
  /// From a nanosecond to nine years, with each bucket's middle within 1.1% of its edges.
  static constexpr double shortest = 1e-6;
  static constexpr int buckets_per_doubling = 32;
  static constexpr int doublings = 58;

  double quantile(double share) const;
  std::vector<HistogramBin> bins() const;

  std::array<std::uint64_t, std::size_t{doublings} * buckets_per_doubling> counts_{};
  std::uint64_t total_ = 0;
  double sum_ = 0;
  double max_ = 0;
};

}  // namespace headrace::detail
