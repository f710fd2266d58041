#include "src/loader/pending_batch.h"

#include <algorithm>

#include "src/core/access.h"
#include "src/core/batch_contents.h"
#include "src/core/elements.h"

namespace headrace::detail {

PendingBatch::PendingBatch(const BatchSetting& setting, BatchPlace place, Lease lease,
                           std::shared_ptr<std::byte> buffer, std::stop_token stop)
    : setting_(setting),
      place_(place),
      rows_(std::min(setting.stream->batch_size(),
                     setting.stream->examples_per_epoch() - first_position())),
      lease_(std::move(lease)),
      buffer_(std::move(buffer)),
      stop_(std::move(stop)),
      unfinished_(rows_),
      bytes_(setting.layout.bytes),
      pieces_(setting.layout.has_ragged ? rows_ : 0) {}

std::byte* PendingBatch::slot(std::size_t source, std::size_t row) const {
  const BatchLayout::Slot& slot = setting_.layout.slots[source];
  return buffer_.get() + slot.offset + row * slot.example_bytes;
}

void PendingBatch::store(std::size_t row, std::vector<Piece>& pieces) {
  const std::lock_guard lock(mutex_);
  for (const Piece& piece : pieces) bytes_ += piece.lease.bytes();
  // Such a batch can only fail. Its rows are still measured, to say how much it needs.
  if (is_too_large()) return pieces_.clear();
  pieces_[row] = std::move(pieces);
}

void PendingBatch::record_error(std::size_t row, std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  if (error_ && error_row_ < row) return;
  error_ = std::move(error);
  error_row_ = row;
}

bool PendingBatch::finish_rows(std::size_t count) {
  if (count == 0 || unfinished_.fetch_sub(count) > count) return false;
  if (pieces_.empty() || error_) return true;
  if (auto lease = setting_.budget.try_take(bytes_ - setting_.layout.bytes, Use::stored)) {
    joined_lease_ = std::move(*lease);
    try {
      join_pieces();
    } catch (...) {
      error_ = std::current_exception();
    }
  }
  return true;
}

void PendingBatch::leave_budget() {
  lease_ = {};
  joined_lease_ = {};
  for (std::vector<Piece>& row : pieces_) {
    for (Piece& piece : row) piece.lease = {};
  }
}

void PendingBatch::join_pieces() {
  for (std::size_t source = 0; source < setting_.layout.slots.size(); ++source) {
    if (!setting_.layout.slots[source].is_ragged) continue;
    std::vector<Tensor> rows;
    rows.reserve(rows_);
    for (std::vector<Piece>& row : pieces_) rows.push_back(std::move(row[source].tensor));
    joined_.push_back(RaggedTensor::from_rows(rows));
  }
  pieces_.clear();
}

Batch PendingBatch::deliver() {
  if (error_) std::rethrow_exception(error_);
  if (is_too_large()) fail_budget_too_small(setting_.budget.limit(), bytes_);
  if (!pieces_.empty()) join_pieces();

  auto contents = std::make_shared<BatchContents>();
  contents->size = rows_;
  auto ragged = joined_.begin();
  for (const SourceSpec& spec : setting_.stream->schema.sources) {
    const std::size_t source = contents->sources.size();
    if (setting_.layout.slots[source].is_ragged) {
      contents->sources.push_back({spec.name, std::move(*ragged++)});
    } else {
      Tensor dense(spec.dtype, with_rows(rows_, spec.shape), {buffer_, slot(source, 0)});
      contents->sources.push_back({spec.name, std::move(dense)});
    }
  }
  contents->keys = [stream = setting_.stream, epoch = place_.epoch, first = first_position(),
                    rows = rows_] { return stream->keys(epoch, first, rows); };
  return Access::make<Batch>(std::move(contents));
}

}  // namespace headrace::detail
