#include "src/plan/costs.h"

#include <numeric>
#include <utility>

namespace headrace::detail {

double Costs::busy_seconds() const {
  return std::accumulate(stage_seconds.begin(), stage_seconds.end(), 0.0);
}

Costs& Costs::operator+=(const Costs& more) {
  if (stage_seconds.size() < more.stage_seconds.size()) {
    stage_seconds.resize(more.stage_seconds.size());
  }
  for (std::size_t stage = 0; stage < more.stage_seconds.size(); ++stage) {
    stage_seconds[stage] += more.stage_seconds[stage];
  }
  pool_seconds += more.pool_seconds;
  starved_seconds += more.starved_seconds;
  cramped_seconds += more.cramped_seconds;
  bytes_read += more.bytes_read;
  page_cache_reads += more.page_cache_reads;
  storage_reads += more.storage_reads;
  cache_hits += more.cache_hits;
  cache_misses += more.cache_misses;
  pixels_decoded += more.pixels_decoded;
  pixels_stored += more.pixels_stored;
  if (more.slowest.seconds > slowest.seconds) slowest = more.slowest;
  return *this;
}

Costs Costs::split_off(double share) {
  const auto split = [share](double& seconds) {
    return share * std::exchange(seconds, (1 - share) * seconds);
  };
  Costs part{{}, split(pool_seconds), split(starved_seconds), split(cramped_seconds)};
  for (double& seconds : stage_seconds) part.stage_seconds.push_back(split(seconds));
  return part;
}

}  // namespace headrace::detail
