#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "src/loader/batch_layout.h"
#include "src/plan/batches/tail.h"
#include "src/plan/costs.h"
#include "src/stream/batch_place.h"
#include "src/system/files/file_watch.h"
#include "src/system/machine/stopwatch.h"
#include "src/system/memory/batch_memory.h"
#include "src/system/memory/budget.h"
#include "src/system/memory/buffer_pool.h"
#include "src/system/memory/page_pool.h"

namespace headrace::detail {

/// What a loader's batches have in common. It is immutable, but for what it refers to.
struct BatchSetting {
  std::shared_ptr<const StreamDescription> stream;
  BatchLayout layout;
  Tail tail;
  Budget& budget;
  PagePool& pages;
  FileWatch& files;
  /// If there is one, batches get their memory from it, and not from the `BatchQueue`'s pool.
  std::function<std::shared_ptr<std::byte>(std::size_t bytes)> allocate;
};

/// How the consumer wants its batches.
struct BatchForm {
  /// The float32 sources that come as uint8, at the front of their usual places.
  std::vector<std::size_t> as_bytes;
  /// While the consumer's memory lives, it is asked before the `BatchQueue`'s pool.
  std::weak_ptr<BatchMemory> memory;
};

/// A batch whose examples the consumer chose.
struct BatchRequest {
  std::vector<std::size_t> indices;
  std::uint64_t draws;
};

/// One example of a ragged source, until its batch is put together.
struct Piece {
  Lease lease;
  Tensor tensor;
};

/// What a feed gives: a batch, an error, or with neither the end of the epoch.
struct FeedResult {
  std::optional<WorkingBatch> batch{};
  std::exception_ptr error{};

  std::size_t bytes() const;
};

/// A batch that workers are making. Each row belongs to one worker at a time; apart from that,
/// any thread may call it.
class PendingBatch {
 public:
  struct History {
    /// From when it was begun to the end of its latest task.
    Interval making{clock_seconds(), 0};
    Costs costs{};
  };

  /// `request` is null where the stream has its own order. This is quick: what takes time is left
  /// to `allocate`.
  PendingBatch(const BatchSetting& setting, BatchPlace place,
               std::shared_ptr<const BatchRequest> request, Lease lease,
               std::shared_ptr<BufferPool> buffers, BatchForm form, std::stop_token stop);

  /// For a batch from a feed. All that is left to do is the tail, which counts as one row.
  PendingBatch(const BatchSetting& setting, BatchPlace place, Lease lease, FeedResult fed,
               std::stop_token stop);

  /// Before any work on its rows. The first call gets its memory.
  void allocate();

  BatchPlace place() const { return place_; }
  std::size_t rows() const { return span_.rows; }

  const BatchRequest* request() const { return request_.get(); }

  /// With a row's position, it keys the row's draws.
  std::uint64_t epoch_of_draws() const { return request_ ? request_->draws : place_.epoch; }

  /// The first row's position in its epoch.
  std::size_t first_position() const { return span_.first_position; }

  /// Each row's example, which its worker fills in.
  std::span<std::size_t> indices() { return indices_; }

  /// The times and costs so far. Use it only under the scheduler's lock.
  History& history() { return history_; }

  /// Signals that nobody wants the batch any more.
  const std::stop_token& stop() const { return stop_; }

  bool has_as_bytes(std::size_t source) const;

  /// Where a dense source's row goes.
  std::byte* slot(std::size_t source, std::size_t row) const;

  /// Takes over a row's ragged sources; `pieces` has an entry for every source.
  void store(std::size_t row, std::vector<Piece>& pieces);

  /// The batch's size in memory, with the ragged rows that have been stored so far.
  std::size_t bytes() const { return bytes_; }

  void leave_out(std::size_t row);
  void record_bad(std::size_t row, BadExample bad);

  /// The lowest row's error is the batch's, whichever comes first in time.
  void record_error(std::size_t row, std::exception_ptr error);

  /// Counts rows as done. True for the call that counts the last.
  bool finish_rows(std::size_t count);

  /// After the last row: puts the batch together and takes it through the tail's first zone, as far
  /// as the budget has room. The consumer does the rest.
  Costs finish_early(Workspace& workspace);

  /// For a complete batch: stops counting it against the budget.
  void leave_budget();

  /// For a complete batch: gives it, or throws its error. Nothing at the end of a feed's epoch.
  std::optional<WorkingBatch> deliver();

 private:
  bool is_too_large() const { return bytes_ > setting_.budget.ceiling(); }
  std::size_t example_bytes(std::size_t source) const;
  void assemble();
  Source assemble_source(std::size_t source, const std::vector<std::size_t>& kept) const;

  const BatchSetting& setting_;
  BatchPlace place_;
  std::shared_ptr<const BatchRequest> request_;
  Shares::Span span_;
  Lease lease_;
  /// Both are null for a feed's batch, and once the batch is put together.
  std::shared_ptr<BufferPool> buffers_;
  std::shared_ptr<std::byte> buffer_;
  BatchForm form_;
  std::stop_token stop_;
  std::atomic<std::size_t> unfinished_;
  std::atomic<bool> is_allocated_ = false;
  History history_;
  std::vector<std::size_t> indices_;

  std::mutex mutex_;
  std::exception_ptr error_;
  std::size_t error_row_ = 0;
  std::atomic<std::size_t> bytes_ = 0;
  /// By row, then by source.
  std::vector<std::vector<Piece>> pieces_;
  /// By row; empty while there is none.
  std::vector<bool> left_out_;
  std::vector<std::pair<std::size_t, BadExample>> bad_;
  /// Counts the copies that `finish_early` makes.
  Scratch copies_{setting_.budget, Use::stored};
  std::optional<WorkingBatch> batch_;
};

}  // namespace headrace::detail
