#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "headrace/error.h"
#include "headrace/evaluation.h"

// docs/profiler.md says how to read a profile.

namespace headrace {

/// A summary of many times. `max` is exact, and the others are within 2%.
struct Percentiles {
  double p50 = 0;
  double p90 = 0;
  double p99 = 0;
  double max = 0;
};

/// The times from `low_ms` up to `high_ms`.
struct HistogramBin {
  double low_ms = 0;
  double high_ms = 0;
  std::uint64_t count = 0;
};

/// How one of the batches' times is spread, in milliseconds.
struct Distribution : Percentiles {
  double total = 0;
  /// Four to each doubling, from the shortest time to the longest.
  std::vector<HistogramBin> histogram{};
};

/// What one loop over a loader delivered.
struct EpochProfile {
  std::uint64_t epoch = 0;
  std::size_t examples = 0;
  std::size_t batches = 0;
  /// From the start of the loop to its end, or to its latest batch; the consumer's time counts.
  double seconds = 0;
};

/// An example, and what reading and transforming it took.
struct SlowExample {
  std::string key{};
  double ms = 0;
  /// The stage that took the longest over it.
  std::string stage{};
};

/// One batch, or in a long run's timeline the mean of some neighbours.
struct BatchProfile {
  /// Among all that the loader has delivered, counted from 0; of neighbours, the first's.
  std::uint64_t number = 0;
  std::uint64_t epoch = 0;
  /// How many batches it stands for.
  std::uint64_t batches = 1;
  /// From the loader's start to the delivery; of neighbours, the last's.
  double seconds = 0;
  double examples = 0;
  /// How long the consumer waited for it, and of neighbours the longest such wait.
  double wait_ms = 0;
  double longest_wait_ms = 0;
  /// From when the loader began it until it was ready.
  double ready_ms = 0;
  /// The consumer's own time with the batch before it.
  double consumer_ms = 0;
  /// At its delivery: the batches ready behind it, the reads under way or queued, and the bytes
  /// held against the budget.
  double ready_batches = 0;
  double pending_reads = 0;
  double held_bytes = 0;
  double bytes_read = 0;
  /// Its examples that had to wait for storage, and those that came from the loader's cache.
  double storage_reads = 0;
  double cache_hits = 0;
  SlowExample slowest{};
};

/// Each time is summed over the stage's threads. Decoding and the transformers share the workers,
/// and so their `starved_seconds` and `blocked_seconds` too.
struct StageProfile {
  /// "read", "decode", a transformer's name, or "consumer".
  std::string name{};
  double busy_seconds = 0;
  /// Idle for want of input.
  double starved_seconds = 0;
  /// Idle for want of room for its output.
  double blocked_seconds = 0;
};

/// Like the cache's counts, these are of examples, and include those not yet delivered.
struct ReadProfile {
  std::uint64_t bytes = 0;
  std::uint64_t from_page_cache = 0;
  std::uint64_t from_storage = 0;
};

struct CacheProfile {
  std::size_t capacity = 0;
  std::size_t bytes = 0;
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
  /// The name of a `CustomDataset` that is not cached, because it is not deterministic.
  std::string refused{};
};

/// What limits throughput; `unknown` until a batch has been delivered. `dataset` is a
/// `CustomDataset`, and `loader` is one that a `LoopProfiler` watches from outside.
enum class Cause { unknown, storage, decode, transformer, consumer, budget, dataset, loader };

std::string to_string(Cause cause);

/// A lasting rise or fall in throughput, by at least a factor of two.
struct ThroughputChange {
  /// The first batch that took longer to make or to use, or less long. Batches that were ready
  /// ahead may have hidden that from the consumer for a while.
  std::uint64_t batch = 0;
  /// In examples a second.
  double before = 0;
  double after = 0;
  /// What slowed down; for a rise, what had been slow.
  Cause cause = Cause::unknown;

  bool is_collapse() const { return after < before; }
};

/// What limits throughput now, which is since its latest change.
struct Verdict {
  Cause cause = Cause::unknown;
  /// The name of the stage, or of the user's data set or loader, to look at.
  std::string bottleneck{};
  /// Sentences for people: what was found, and the next thing to try. Do not parse them.
  std::string finding{};
  std::string advice{};
  /// Oldest first; of more than 16, the latest.
  std::vector<ThroughputChange> changes{};
};

/// What a loader has done so far.
struct Profile {
  Verdict verdict{};
  /// The loops so far, oldest first; of more than 10,000, the latest.
  std::vector<EpochProfile> epochs{};
  /// How long the consumer waited for each batch.
  Distribution batch_wait_ms{};
  /// From when the loader began each batch until it was ready.
  Distribution batch_ready_ms{};
  /// The consumer's own time with each batch.
  Distribution consumer_ms{};
  /// All batches so far, in at most 1,024 entries.
  std::vector<BatchProfile> timeline{};
  /// In the order in which an example passes them.
  std::vector<StageProfile> stages{};
  /// At most ten, the slowest first.
  std::vector<SlowExample> slowest{};
  ReadProfile reads{};
  CacheProfile cache{};
  std::size_t workers = 0;
  /// The budget now, in bytes. The default one may have grown to this.
  std::size_t memory_budget = 0;
  /// The most that was held against the budget. Only an oversized example takes it higher.
  std::size_t peak_bytes = 0;
  /// How many times an example did not fit in the budget beside its batch, and so ran alone.
  std::size_t oversized_count = 0;
  /// The first few of those examples.
  std::vector<std::string> oversized_keys{};
  /// How many times `on_error` has left an example out of a delivered batch.
  std::size_t bad_count = 0;
  /// Each of those examples once; of more than 1,000, the first.
  std::vector<BadExample> bad{};
  /// The passes that the planner chose, a line for each source. It is for people: do not parse it.
  std::string plan{};
  /// How long the lock that all workers share has been held, which no number of them can shorten.
  double lock_seconds = 0;
  /// Whether it is a `LoopProfiler`'s, which has only the verdict, the epochs, the waits and the
  /// consumer's times.
  bool is_from_outside = false;
};

/// Writes a short report.
std::ostream& operator<<(std::ostream& out, const Profile& profile);

/// A value for each epoch, such as a loss.
struct Curve {
  std::string name{};
  std::vector<double> values{};
  /// The title of its plot, which other curves may share.
  std::string plot{};
};

struct HtmlOptions {
  std::string title = "Headrace profile";
  std::vector<Curve> curves{};
  /// Its metrics, its classes' figures and its confusion matrix follow the curves.
  std::optional<Evaluation> evaluation{};
};

/// A whole page, with plots, that needs no network and no scripts.
std::string to_html(const Profile& profile, const HtmlOptions& options = {});

}  // namespace headrace
