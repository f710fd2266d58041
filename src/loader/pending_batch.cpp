#include "src/loader/pending_batch.h"

#include <algorithm>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"

namespace headrace::detail {
namespace {

std::shared_ptr<std::byte> users_buffer(const BatchSetting& setting) {
  std::shared_ptr<std::byte> buffer = setting.allocate(std::max(setting.layout.bytes, alignment));
  if (buffer == nullptr) throw std::bad_alloc();
  if (reinterpret_cast<std::uintptr_t>(buffer.get()) % alignment == 0) return buffer;
  fail<UsageError>("loader: allocate_batch gave memory that is not aligned to {} bytes", alignment);
}

}  // namespace

std::size_t FeedResult::bytes() const {
  if (!batch) return 0;
  std::size_t sum = 0;
  for (const Source& source : batch->contents.sources) sum += bytes_of(source);
  return sum;
}

PendingBatch::PendingBatch(const BatchSetting& setting, BatchPlace place,
                           std::shared_ptr<const BatchRequest> request, Lease lease,
                           std::shared_ptr<BufferPool> buffers, BatchForm form,
                           std::stop_token stop)
    : setting_(setting),
      place_(place),
      request_(std::move(request)),
      span_(request_ ? Shares::Span{0, request_->indices.size()}
                     : setting.stream->shares.span(place)),
      lease_(std::move(lease)),
      buffers_(std::move(buffers)),
      buffer_(form.memory.expired() ? buffers_->take_spare() : nullptr),
      form_(std::move(form)),
      stop_(std::move(stop)),
      unfinished_(rows()),
      bytes_(setting.layout.bytes) {}

PendingBatch::PendingBatch(const BatchSetting& setting, BatchPlace place, Lease lease,
                           FeedResult fed, std::stop_token stop)
    : setting_(setting),
      place_(place),
      span_{0, fed.batch && setting.tail.has_work(0, *fed.batch) ? 1U : 0U},
      lease_(std::move(lease)),
      stop_(std::move(stop)),
      unfinished_(rows()),
      is_allocated_(true),
      error_(std::move(fed.error)),
      batch_(std::move(fed.batch)) {}

void PendingBatch::allocate() {
  if (is_allocated_.load(std::memory_order_acquire)) return;
  const std::lock_guard lock(mutex_);
  if (is_allocated_) return;
  try {
    if (const auto memory = form_.memory.lock()) buffer_ = memory->take(setting_.layout.bytes);
    if (buffer_ == nullptr) buffer_ = setting_.allocate ? users_buffer(setting_) : buffers_->take();
  } catch (const std::bad_alloc&) {
    fail_out_of_memory(setting_.budget.limit(), setting_.layout.bytes);
  }
  indices_.resize(rows());
  pieces_.resize(setting_.layout.has_ragged ? rows() : 0);
  is_allocated_.store(true, std::memory_order_release);
}

bool PendingBatch::has_as_bytes(std::size_t source) const {
  return std::ranges::find(form_.as_bytes, source) != form_.as_bytes.end();
}

std::size_t PendingBatch::example_bytes(std::size_t source) const {
  const std::size_t bytes = setting_.layout.slots[source].example_bytes;
  return has_as_bytes(source) ? bytes / sizeof(float) : bytes;
}

std::byte* PendingBatch::slot(std::size_t source, std::size_t row) const {
  return buffer_.get() + setting_.layout.slots[source].offset + row * example_bytes(source);
}

void PendingBatch::store(std::size_t row, std::vector<Piece>& pieces) {
  const std::lock_guard lock(mutex_);
  for (const Piece& piece : pieces) bytes_ += piece.lease.bytes();
  // Such a batch can only fail. Its rows are still measured, to say how much it needs.
  if (is_too_large()) return pieces_.clear();
  pieces_[row] = std::move(pieces);
}

void PendingBatch::leave_out(std::size_t row) {
  const std::lock_guard lock(mutex_);
  left_out_.resize(rows());
  left_out_[row] = true;
}

void PendingBatch::record_bad(std::size_t row, BadExample bad) {
  const std::lock_guard lock(mutex_);
  const auto place = std::ranges::upper_bound(bad_, row, {}, &decltype(bad_)::value_type::first);
  bad_.emplace(place, row, std::move(bad));
}

void PendingBatch::record_error(std::size_t row, std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  if (error_ && error_row_ < row) return;
  error_ = std::move(error);
  error_row_ = row;
}

bool PendingBatch::finish_rows(std::size_t count) {
  return count > 0 && unfinished_.fetch_sub(count) == count;
}

Costs PendingBatch::finish_early(Workspace& workspace) {
  Costs costs;
  if (error_ || is_too_large()) return costs;
  try {
    if (buffers_ != nullptr) {
      if (!pieces_.empty()) copies_.charge(bytes_ - setting_.layout.bytes);
      assemble();
    }
    if (setting_.tail.has_work(0, *batch_)) {
      costs = setting_.tail.run(0, *batch_, {workspace, copies_, stop_});
    }
  } catch (const OutOfBudget&) {
    costs = {};  // Waiting here could deadlock, and the consumer's copies are outside the budget.
  } catch (...) {
    error_ = std::current_exception();
  }
  workspace.scratch.reset();
  return costs;
}

void PendingBatch::leave_budget() {
  lease_ = {};
  copies_.release();
  for (std::vector<Piece>& row : pieces_) {
    for (Piece& piece : row) piece.lease = {};
  }
}

std::optional<WorkingBatch> PendingBatch::deliver() {
  if (error_) std::rethrow_exception(error_);
  if (is_too_large()) fail_budget_too_small(setting_.budget.ceiling(), bytes_);
  allocate();  // A batch without rows has had no task.
  if (buffers_ != nullptr) assemble();
  return std::move(batch_);
}

void PendingBatch::assemble() {
  // Until the first position is added to them, the positions are the rows that stay.
  std::vector<std::size_t> positions;
  std::vector<std::size_t> indices;
  positions.reserve(rows());
  indices.reserve(rows());
  for (std::size_t row = 0; row < rows(); ++row) {
    if (!left_out_.empty() && left_out_[row]) continue;
    indices.push_back(indices_[row]);
    positions.push_back(row);
  }
  WorkingBatch batch{{{}, positions.size(), setting_.stream->reader, std::move(indices)},
                     epoch_of_draws()};
  for (std::size_t source = 0; source < setting_.layout.slots.size(); ++source) {
    batch.contents.sources.push_back(assemble_source(source, positions));
  }
  for (std::size_t& position : positions) position += first_position();
  batch.positions = std::move(positions);
  for (auto& [row, bad] : bad_) batch.bad.push_back(std::move(bad));
  batch_ = std::move(batch);
  pieces_.clear();
  buffer_.reset();
  buffers_.reset();
}

Source PendingBatch::assemble_source(std::size_t source,
                                     const std::vector<std::size_t>& kept) const {
  const SourceSpec& spec = setting_.stream->segments[0].schema.sources[source];
  if (setting_.layout.slots[source].is_ragged) {
    std::vector<ArrayRecord> rows(kept.size());
    std::ranges::transform(kept, rows.begin(),
                           [&](std::size_t row) { return record_of(pieces_[row][source].tensor); });
    return gather(spec, rows);
  }
  for (std::size_t place = 0; place < kept.size() && !left_out_.empty(); ++place) {
    if (kept[place] == place) continue;
    std::copy_n(slot(source, kept[place]), example_bytes(source), slot(source, place));
  }
  const DType dtype = has_as_bytes(source) ? DType::uint8 : spec.dtype;
  return {spec.name, Tensor(dtype, with_rows(kept.size(), spec.shape), {buffer_, slot(source, 0)})};
}

}  // namespace headrace::detail
