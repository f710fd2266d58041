#include "src/loader/batch_window.h"

#include <algorithm>

namespace headrace::detail {
namespace {

/// Besides the budget: an epoch, so that little is wasted on a small data set, and a limit for
/// batches so tiny that their bookkeeping would outweigh them.
std::size_t most_batches_ahead(const StreamDescription& stream) {
  return std::clamp<std::size_t>(stream.batches_per_epoch(), 2, 1024);
}

}  // namespace

BatchWindow::BatchWindow(const BatchSetting& setting)
    : setting_(setting),
      most_batches_(most_batches_ahead(*setting.stream)),
      buffers_(std::make_shared<BufferPool>(setting.layout.bytes, most_batches_ + 2)) {}

BatchPlace BatchWindow::head_place() const {
  return empty() ? next_ : entries_.front().batch->place();
}

bool BatchWindow::is_head(const PendingBatch& batch) const {
  return !empty() && entries_.front().batch.get() == &batch;
}

void BatchWindow::admit() {
  Budget& budget = setting_.budget;
  const std::size_t bytes = setting_.layout.bytes;
  // Spare buffers are real memory too, but for the one that the consumer has just given back.
  buffers_->trim(budget.available(Use::scratch) + bytes);
  lacks_memory_ = !has_unclaimed_rows() && entries_.size() < most_batches_;
  if (!lacks_memory_) return;
  // The head may take anything. Later batches leave some room for the reads that will fill them.
  const std::size_t for_reads = (budget.limit() - bytes) / 8;
  if (!empty() && budget.available(Use::stored) < bytes + for_reads) return;
  auto lease = budget.try_take_past_reserve(bytes, Use::stored);
  if (!lease) return;
  entries_.push_back({std::make_shared<PendingBatch>(setting_, next_, std::move(*lease),
                                                     buffers_->take(), stop_.get_token())});
  lacks_memory_ = false;
  claimed_ = 0;
  next_ = after(next_);
}

Task BatchWindow::claim(std::size_t most_rows) {
  const std::shared_ptr<PendingBatch>& batch = entries_.back().batch;
  const std::size_t rows = std::min(most_rows, batch->rows() - claimed_);
  return {batch, std::exchange(claimed_, claimed_ + rows), rows};
}

void BatchWindow::mark_complete(const PendingBatch& batch) {
  const auto place = [](const Entry& entry) { return entry.batch->place(); };
  std::ranges::lower_bound(entries_, batch.place(), {}, place)->complete = true;
  ++complete_;
}

std::shared_ptr<PendingBatch> BatchWindow::pop() {
  std::shared_ptr<PendingBatch> head = std::move(entries_.front().batch);
  entries_.pop_front();
  --complete_;
  head->leave_budget();
  return head;
}

void BatchWindow::evict_all_but_head() {
  if (entries_.size() < 2) return;
  entries_.resize(1);
  complete_ = is_head_complete() ? 1 : 0;
  claimed_ = entries_.front().batch->rows();
  next_ = after(head_place());
}

std::stop_source BatchWindow::restart(BatchPlace place) {
  entries_.clear();
  complete_ = 0;
  next_ = place;
  return std::exchange(stop_, {});
}

BatchPlace BatchWindow::after(BatchPlace place) const {
  const bool is_last = place.index + 1 == setting_.stream->batches_per_epoch();
  return is_last ? BatchPlace{place.epoch + 1, 0} : BatchPlace{place.epoch, place.index + 1};
}

}  // namespace headrace::detail
