#include "src/profile/histogram.h"

#include <algorithm>
#include <cmath>

namespace headrace::detail {

void Histogram::add(double milliseconds) {
  const double bucket = std::log2(std::max(milliseconds / shortest, 1.0)) * buckets_per_doubling;
  ++counts_[std::min(static_cast<std::size_t>(bucket), counts_.size() - 1)];
  ++total_;
  max_ = std::max(max_, milliseconds);
}

Percentiles Histogram::percentiles() const {
  return {quantile(0.5), quantile(0.9), quantile(0.99), max_};
}

double Histogram::quantile(double share) const {
  const auto rank = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(total_)));
  if (rank == total_) return max_;
  std::size_t bucket = 0;
  for (std::uint64_t seen = counts_[0]; seen < rank; seen += counts_[bucket]) ++bucket;
  const double middle = (static_cast<double>(bucket) + 0.5) / buckets_per_doubling;
  return std::min(shortest * std::exp2(middle), max_);
}

}  // namespace headrace::detail
