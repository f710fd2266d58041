#pragma once

#include <cstddef>

namespace headrace::detail {

/// Learns what examples cost, and sizes the loader's work to match. Not thread-safe.
class Pace {
 public:
  /// The most reads that are ever in flight.
  static constexpr std::size_t most_readers = 128;

  explicit Pace(std::size_t workers);

  void note_compute(std::size_t rows, double seconds, std::size_t scratch_bytes);
  void note_read(double seconds);

  /// Enough rows for a task that the hand-off costs little, and few enough to share a batch.
  std::size_t rows_per_task() const;

  /// Whether a few readings of the clock would be a noticeable part of an example's cost.
  bool examples_are_tiny() const { return compute_seconds_ < 2e-6; }

  /// Enough reads in flight that storage of this latency keeps the workers busy.
  std::size_t readers() const;

  /// About the most scratch that an example has taken lately.
  std::size_t scratch_per_example() const { return scratch_bytes_; }

  /// How much of `room`, the budget beyond one batch, to keep for the workers' scratch.
  std::size_t scratch_reserve(std::size_t room) const;

 private:
  std::size_t workers_;
  /// Each read may hold a file open, so a low limit on those lowers it.
  std::size_t reader_limit_;
  double compute_seconds_ = 0;
  double read_seconds_ = 0;
  std::size_t scratch_bytes_ = 0;
};

}  // namespace headrace::detail
