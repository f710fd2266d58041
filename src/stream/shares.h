#pragma once

#include <cstddef>

#include "headrace/stream.h"
#include "src/stream/batch_operations.h"
#include "src/stream/batch_place.h"

namespace headrace::detail {

/// Cuts an epoch's positions into one rank's batches. Each round of batches covers neighbouring
/// positions, rank after rank, so the positions do not depend on the number of ranks. If
/// the last round has none for a rank, it gets the last of its own from the round before.
class Shares {
 public:
  struct Span {
    /// Padding runs on past the epoch's end.
    std::size_t first_position;
    std::size_t rows;
  };

  /// Throws `UsageError` for a shard that cannot be.
  Shares(std::size_t epoch_size, Grouping grouping, const Shard& shard);

  /// The examples in a round of whole batches.
  std::size_t global_batch_size() const { return batch_size_ * shard_.count; }

  std::size_t batches() const { return whole_rounds_ + (last_round_ > 0 ? 1 : 0); }
  std::size_t examples() const { return whole_rounds_ * batch_size_ + part_of_last_round().rows; }
  Span span(BatchPlace place) const;

  /// Whether a position is this rank's. In an epoch's short last round it may be wrong.
  bool is_own(std::size_t position) const {
    return position / batch_size_ % shard_.count == shard_.rank;
  }

  /// The examples of earlier rounds that all ranks together still have to deliver at `place`.
  std::size_t kept_back(BatchPlace place) const;

 private:
  Span part_of_last_round() const;

  std::size_t batch_size_;
  Shard shard_;
  std::size_t whole_rounds_ = 0;
  /// The examples in the short round after those, for all ranks.
  std::size_t last_round_ = 0;
  /// How many of the last ranks keep an example back.
  std::size_t keeping_ranks_ = 0;
};

}  // namespace headrace::detail
