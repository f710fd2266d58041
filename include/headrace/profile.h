#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

namespace headrace {

/// A summary of many times. `max` is exact, and the others are within 2%.
struct Percentiles {
  double p50 = 0;
  double p90 = 0;
  double p99 = 0;
  double max = 0;
};

/// What one loop over a loader delivered.
struct EpochProfile {
  std::uint64_t epoch = 0;
  std::size_t examples = 0;
  std::size_t batches = 0;
  /// From the start of the loop to its end, or to its latest batch; the consumer's time counts.
  double seconds = 0;
};

/// The counts are of examples, and include those of batches that are not yet delivered.
struct CacheProfile {
  std::size_t capacity = 0;
  std::size_t bytes = 0;
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
};

/// What a loader has done so far.
struct Profile {
  /// The loops so far, oldest first; of more than 10,000, the latest.
  std::vector<EpochProfile> epochs{};
  /// How long the consumer waited for each batch.
  Percentiles batch_wait_ms{};
  std::size_t workers = 0;
  std::size_t memory_budget = 0;
  /// The most that was held against the budget. Only an oversized example takes it higher.
  std::size_t peak_bytes = 0;
  /// How many times an example did not fit in the budget beside its batch, and so ran alone.
  std::size_t oversized_count = 0;
  /// The first few of those examples.
  std::vector<std::string> oversized_keys{};
  CacheProfile cache{};
  /// The passes that the planner chose, a line for each source. It is for people: do not parse it.
  std::string plan{};
};

/// Writes a short report.
std::ostream& operator<<(std::ostream& out, const Profile& profile);

}  // namespace headrace
