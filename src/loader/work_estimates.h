#pragma once

#include <cstddef>

#include "src/loader/read_limit.h"

namespace headrace::detail {

/// Learns what examples cost, and sizes the loader's work to match. Not thread-safe.
class WorkEstimates {
 public:
  /// The most threads that the read pool may have.
  static constexpr std::size_t most_readers = 4096;

  /// `most_rows` is how many may be under way at once, whatever the memory.
  WorkEstimates(std::size_t workers, std::size_t most_rows);

  void note_compute(std::size_t rows, double seconds);
  void note_scratch(std::size_t bytes);

  /// For rows that the read pool has fetched, into `bytes` of memory.
  void note_reads(std::size_t rows, double seconds, std::size_t bytes, std::size_t in_flight);
  void note_block(double seconds, std::size_t in_flight) {
    read_limit_.note_read(seconds, in_flight);
  }

  /// For rows that have been read, wherever: the bytes that they asked for.
  void note_bytes_read(std::size_t rows, std::size_t bytes);

  /// For rows that a worker could have read without waiting, and for a read that it could not.
  void note_at_hand(std::size_t rows);
  void note_wait() { rows_until_trusted_ = rows_to_trust; }

  /// Whether rows had better start in the read pool than be tried by a worker.
  bool reads_wait() const { return rows_until_trusted_ > 0; }

  /// Enough rows for a task that the hand-off costs little, and few enough to share a batch.
  std::size_t rows_per_task() const;

  /// The rows for a task of the read pool. They wait for storage in turn, so slow reads get few.
  std::size_t rows_per_read() const;

  /// Whether a few readings of the clock would be a noticeable part of an example's cost.
  bool examples_are_tiny() const { return compute_seconds_ < 2e-6; }

  /// Enough reads in flight that storage of this latency keeps the workers busy.
  std::size_t readers() const;

  /// The most that the descriptors, the memory and the storage itself allow.
  std::size_t reader_limit() const { return read_limit_.limit(readers_allowed_); }
  void allow_readers(std::size_t budget);

  /// A stored example of up to this size is better read whole than in the parts that are needed.
  std::size_t whole_read_bytes() const;

  /// The memory that a row takes between the read pool and its worker.
  std::size_t bytes_per_read() const { return static_cast<std::size_t>(fetched_bytes_); }

  /// About the most scratch that an example has taken lately.
  std::size_t scratch_per_example() const { return scratch_bytes_; }

 private:
  static constexpr std::size_t rows_to_trust = 256;

  std::size_t workers_;
  std::size_t most_rows_;
  /// Each read may hold a file or a socket open.
  std::size_t descriptors_;
  std::size_t readers_allowed_ = 1;
  ReadLimit read_limit_;
  std::size_t rows_until_trusted_ = 0;
  /// Averages for a row.
  double compute_seconds_ = 0;
  double read_seconds_ = 0;
  double fetched_bytes_ = 0;
  double read_bytes_ = 0;
  std::size_t scratch_bytes_ = 0;
};

/// A task of the read pool's hands on what it has after this long, and leaves its other rows.
inline constexpr double longest_read_task = 16e-3;

}  // namespace headrace::detail
