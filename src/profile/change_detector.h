#pragma once

#include <deque>
#include <optional>

#include "src/profile/burst.h"
#include "src/profile/period.h"

namespace headrace::detail {

/// Whether samples have the loader's costs, or only the consumer's waits and times.
enum class Viewpoint { inside, outside };

/// Cuts a run into periods of steady throughput, as it goes and in constant memory. Not
/// thread-safe.
///
/// It is a cumulative-sum test on each side. A burst that takes twice the usual pace, or half,
/// opens a suspicion, which lasts while the batches since then do so on average. It is confirmed
/// when, without its slowest batch, it has lost or gained a quarter of a second beyond that.
class ChangeDetector {
 public:
  static constexpr std::size_t most_changes = 16;

  ChangeDetector(std::size_t workers, Viewpoint viewpoint)
      : workers_(workers), viewpoint_(viewpoint) {}

  /// True if this batch confirms a collapse.
  bool add(const BatchSample& sample, std::uint64_t number);

  /// Oldest first, with a change between each and the next; the last goes on to the latest batch.
  std::deque<Period> periods() const;

 private:
  struct Suspicion {
    Period period;
    bool is_slower = false;
    /// The bursts that were past the threshold by themselves, and how many have come since one.
    std::uint64_t telling = 0;
    std::uint64_t quiet = 0;
  };

  enum class Finding { open, dismissed, confirmed };

  bool add(const Burst& burst);
  bool is_suspect(const Burst& burst) const;
  Finding judge(const Suspicion& suspicion, double threshold) const;

  /// Whether the loader may make any number of batches at once, so that bursts are only guessed.
  bool has_unseen_workers() const { return viewpoint_ == Viewpoint::outside && workers_ == 1; }

  /// What else a collapse needs then, which has `lost` this many seconds beyond the threshold.
  Finding judge_by_stalls(const Period& slow, double lost) const;

  double threshold(bool is_slower) const;

  std::size_t workers_;
  Viewpoint viewpoint_;
  /// From outside, the burst that the next batch may still belong to.
  std::optional<Burst> latest_;
  /// How many have been added to the periods, or to a suspicion.
  std::uint64_t bursts_ = 0;
  double first_wait_ = 0;
  std::deque<Period> periods_{Period()};
  std::optional<Suspicion> suspicion_;
  /// Kept only to have something to say until another batch comes.
  Period cold_starts_;
};

}  // namespace headrace::detail
