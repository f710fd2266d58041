#pragma once

#include <deque>
#include <optional>

#include "src/profile/stretch.h"

namespace headrace::detail {

/// Cuts a run into stretches of steady throughput, as it goes and in constant memory. Not
/// thread-safe.
///
/// It is a cumulative-sum test on each side. A batch that takes twice the usual pace, or half,
/// opens a suspicion, which lasts while the batches since then do so on average. It is confirmed
/// when, without its slowest batch, it has lost or gained a quarter of a second beyond that.
class ChangeDetector {
 public:
  static constexpr std::size_t most_changes = 16;

  explicit ChangeDetector(std::size_t workers) : workers_(workers) {}

  /// True if this batch confirms a collapse.
  bool add(const BatchSample& sample, std::uint64_t number);

  /// Oldest first, with a change between each and the next; the last goes on to the latest batch.
  std::deque<Stretch> stretches() const;

 private:
  struct Suspicion {
    Stretch stretch;
    bool is_slower = false;
    /// The batches that were past the threshold by themselves, and how many have come since one.
    std::uint64_t telling = 0;
    std::uint64_t quiet = 0;
  };

  enum class Finding { open, dismissed, confirmed };

  Finding judge(const Suspicion& suspicion, double threshold) const;
  double threshold(bool is_slower) const;

  std::size_t workers_;
  std::deque<Stretch> stretches_{Stretch()};
  std::optional<Suspicion> suspicion_;
  /// Kept only to have something to say until another batch comes.
  Stretch cold_starts_;
};

}  // namespace headrace::detail
