#include "src/profile/histogram.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace headrace::detail {

void Histogram::add(double milliseconds) {
  const double bucket = std::log2(std::max(milliseconds / shortest, 1.0)) * buckets_per_doubling;
  ++counts_[std::min(static_cast<std::size_t>(bucket), counts_.size() - 1)];
  ++total_;
  sum_ += milliseconds;
  max_ = std::max(max_, milliseconds);
}

Distribution Histogram::distribution() const {
  return {{quantile(0.5), quantile(0.9), quantile(0.99), max_}, sum_, bins()};
}

std::vector<HistogramBin> Histogram::bins() const {
  constexpr std::size_t width = buckets_per_doubling / 4;
  const auto edge = [](double bucket) {
    return shortest * std::exp2(bucket / buckets_per_doubling);
  };
  std::vector<HistogramBin> bins;
  for (std::uint64_t first = 0, seen = 0; seen < total_; first += width) {
    const std::uint64_t count = std::reduce(&counts_[first], &counts_[first] + width);
    seen += count;
    if (seen > 0) bins.push_back({edge(first), edge(first + width), count});
  }
  return bins;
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
