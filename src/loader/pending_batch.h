#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <stop_token>
#include <vector>

#include "headrace/batch.h"
#include "src/loader/batch_layout.h"
#include "src/memory/budget.h"
#include "src/profile/costs.h"
#include "src/profile/stopwatch.h"

namespace headrace::detail {

/// Which batch of which epoch.
struct BatchPlace {
  std::uint64_t epoch = 0;
  std::size_t index = 0;

  auto operator<=>(const BatchPlace&) const = default;
};

/// What a loader's batches have in common. It is immutable, but for the budget's counters.
struct BatchSetting {
  std::shared_ptr<const StreamDescription> stream;
  BatchLayout layout;
  Budget& budget;
};

/// One example of a ragged source, until its batch is put together.
struct Piece {
  Lease lease;
  Tensor tensor;
};

/// A batch that workers are filling. Each row belongs to one worker at a time; apart from that,
/// any thread may call it.
class PendingBatch {
 public:
  struct History {
    /// From when it was begun to the end of its latest task.
    Interval making{clock_seconds(), 0};
    Costs costs{};
  };

  PendingBatch(const BatchSetting& setting, BatchPlace place, Lease lease,
               std::shared_ptr<std::byte> buffer, std::stop_token stop);

  BatchPlace place() const { return place_; }
  std::size_t rows() const { return rows_; }

  /// The first row's position in its epoch.
  std::size_t first_position() const { return place_.index * setting_.stream->batch_size(); }

  /// Only under the scheduler's lock.
  History& history() { return history_; }

  /// Signals that nobody wants the batch any more.
  const std::stop_token& stop() const { return stop_; }

  /// Where a dense source's row goes.
  std::byte* slot(std::size_t source, std::size_t row) const;

  /// Takes over a row's ragged sources; `pieces` has an entry for every source.
  void store(std::size_t row, std::vector<Piece>& pieces);

  /// The lowest row's error is the batch's, whichever comes first in time.
  void record_error(std::size_t row, std::exception_ptr error);

  /// Counts rows as done. The call that completes the batch returns true, after joining the pieces
  /// if the budget has room for the copy; otherwise `deliver` joins them.
  bool finish_rows(std::size_t count);

  /// For a complete batch: stops counting it against the budget.
  void leave_budget();

  /// For a complete batch: gives it, or throws its error.
  Batch deliver();

 private:
  bool is_too_large() const { return bytes_ > setting_.budget.limit(); }
  void join_pieces();

  const BatchSetting& setting_;
  BatchPlace place_;
  std::size_t rows_;
  Lease lease_;
  std::shared_ptr<std::byte> buffer_;
  std::stop_token stop_;
  std::atomic<std::size_t> unfinished_;
  History history_;

  std::mutex mutex_;
  std::exception_ptr error_;
  std::size_t error_row_ = 0;
  /// With the ragged rows so far.
  std::size_t bytes_;
  /// By row, then by source.
  std::vector<std::vector<Piece>> pieces_;
  Lease joined_lease_;
  std::vector<RaggedTensor> joined_;
};

}  // namespace headrace::detail
