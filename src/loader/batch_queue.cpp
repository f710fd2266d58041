#include "src/loader/batch_queue.h"

#include <algorithm>

#include "headrace/literals.h"
#include "src/stream/feed.h"

namespace headrace::detail {
namespace {

constexpr std::size_t most_bytes_for_reads = 32_MiB;

/// Whatever the budget allows, a loader works at most an epoch ahead, so that little is wasted on a
/// small data set, and at most 1,024 batches, since tiny ones weigh less than their bookkeeping.
std::size_t most_batches_ahead(const StreamDescription& stream, std::size_t workers) {
  if (stream.feed == nullptr) return std::clamp<std::size_t>(stream.shares.batches(), 2, 1024);
  // A queue or an inner loader already works ahead, so a batch for each worker is enough.
  const std::size_t capacity = stream.feed->traits().capacity;
  return capacity > 0 ? capacity : workers + 2;
}

std::size_t most_spare_buffers(const BatchSetting& setting, std::size_t most_batches) {
  const std::size_t fitting =
      setting.budget.ceiling() / std::max<std::size_t>(setting.layout.bytes, 1);
  return std::min({most_batches + 2, fitting + 1, std::size_t{1024}});
}

}  // namespace

BatchQueue::BatchQueue(const BatchSetting& setting, std::size_t workers)
    : setting_(setting),
      most_batches_(most_batches_ahead(*setting.stream, workers)),
      buffers_(std::make_shared<BufferPool>(setting.layout.bytes,
                                            most_spare_buffers(setting, most_batches_))) {}

BatchPlace BatchQueue::head_place() const {
  return empty() ? next_ : entries_.front().batch->place();
}

bool BatchQueue::is_head(const PendingBatch& batch) const {
  return !empty() && entries_.front().batch.get() == &batch;
}

void BatchQueue::request(std::shared_ptr<const BatchRequest> request) {
  requests_.push_back(std::move(request));
}

void BatchQueue::admit() {
  if (setting_.stream->feed != nullptr) return;
  Budget& budget = setting_.budget;
  const std::size_t bytes = setting_.layout.bytes;
  const auto request = entries_.size() < requests_.size() ? requests_[entries_.size()] : nullptr;
  const bool is_known = request != nullptr || !setting_.stream->ordering->takes_requests();
  const bool wants_batch = is_known && !has_unclaimed_rows() && !is_full();
  lacks_memory_ = wants_batch;  // Until the batch has its lease.
  if (!wants_batch) return;
  // The head may take anything. Later batches leave some room for the reads that will fill them.
  const std::size_t taken = std::min(budget.limit(), bytes + budget.reserve());
  const std::size_t for_reads = std::min((budget.limit() - taken) / 7, most_bytes_for_reads);
  if (!empty() && budget.available(Use::stored) < bytes + for_reads) return;
  auto lease = budget.try_take_past_reserve(bytes, Use::stored);
  if (!lease) return;
  lacks_memory_ = false;
  append(std::make_shared<PendingBatch>(setting_, next_, request, std::move(*lease), buffers_,
                                        form_, stop_.get_token()));
  if (!has_unclaimed_rows()) admit();  // A shard's last batch may be empty.
}

void BatchQueue::trim_spare_memory() const {
  // The buffer that the consumer has just given back counts as still the consumer's.
  const std::size_t one = setting_.layout.bytes;
  buffers_->trim(setting_.budget.available(Use::scratch) + one);
  setting_.pages.trim(std::max(buffers_->spare_bytes(), one) - one);
}

bool BatchQueue::set_form(const BatchForm& form) {
  const BatchForm old = std::exchange(form_, form);
  return old.as_bytes != form.as_bytes || old.memory.lock() != form.memory.lock();
}

PendingBatch* BatchQueue::try_add(FeedResult& fed, bool is_busy) {
  const std::size_t bytes = fed.bytes();
  // A feed that cannot restart keeps a copy of each example until the consumer has it.
  const std::size_t copies = setting_.stream->feed->traits().restarts ? 1 : 2;
  std::optional<Lease> lease = setting_.budget.try_take(copies * bytes, Use::stored);
  lacks_memory_ = !lease && (is_busy || !empty());
  if (lacks_memory_) return nullptr;
  // Its examples could not be had again, so as the only batch it may pass the budget.
  append(std::make_shared<PendingBatch>(
      setting_, next_, lease ? std::move(*lease) : setting_.budget.force(bytes, Use::stored),
      std::move(fed), stop_.get_token()));
  return entries_.back().batch.get();
}

void BatchQueue::append(std::shared_ptr<PendingBatch> batch) {
  const std::size_t rows = batch->rows();
  entries_.push_back({std::move(batch), rows, rows});
  if (rows > 0) {
    ++unclaimed_;
  } else {
    ++complete_;
  }
  next_ = next_.next(setting_.stream->shares.batches());
}

Task BatchQueue::claim(std::size_t most_rows) {
  // Finds the first entry with unclaimed rows. Those are near the back of what may be a thousand.
  auto entry = entries_.end();
  for (std::size_t left = unclaimed_; left > 0;) {
    --entry;
    if (entry->unclaimed > 0) --left;
  }
  const std::size_t first_row = entry->batch->rows() - entry->unclaimed;
  const std::size_t rows = std::min(most_rows, entry->unclaimed);
  entry->unclaimed -= rows;
  if (entry->unclaimed == 0) --unclaimed_;
  return {entry->batch, first_row, rows};
}

RowPlace BatchQueue::next_row() const {
  if (!has_unclaimed_rows()) {
    return {next_.epoch, setting_.stream->shares.span(next_).first_position};
  }
  const auto& [batch, unfinished, unclaimed] = entries_.back();
  return {batch->place().epoch, batch->first_position() + batch->rows() - unclaimed};
}

void BatchQueue::count_finished(const PendingBatch& batch, std::size_t rows) {
  if (rows == 0) return;
  const auto place = [](const Entry& entry) { return entry.batch->place(); };
  Entry& entry = *std::ranges::lower_bound(entries_, batch.place(), {}, place);
  entry.unfinished -= rows;
  if (entry.unfinished == 0) ++complete_;
}

std::shared_ptr<PendingBatch> BatchQueue::pop() {
  std::shared_ptr<PendingBatch> head = std::move(entries_.front().batch);
  entries_.pop_front();
  if (!requests_.empty()) requests_.pop_front();
  --complete_;
  head->leave_budget();
  return head;
}

void BatchQueue::evict_all_but_head() {
  if (entries_.size() < 2) return;
  entries_.resize(1);
  complete_ = is_head_complete() ? 1 : 0;
  unclaimed_ = 0;
  next_ = head_place().next(setting_.stream->shares.batches());
}

std::stop_source BatchQueue::restart(BatchPlace place) {
  entries_.clear();
  requests_.clear();
  complete_ = unclaimed_ = 0;
  lacks_memory_ = false;
  next_ = place;
  return std::exchange(stop_, {});
}

}  // namespace headrace::detail
