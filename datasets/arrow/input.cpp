#include "datasets/arrow/input.h"

#include <algorithm>

#include "src/base/core/fail.h"
#include "src/system/threads/cancellation.h"

namespace headrace::detail {

HeldBatches::HeldBatches(std::vector<std::unique_ptr<ArrowBatch>> batches,
                         std::optional<std::vector<std::size_t>> rows, std::string_view place)
    : batches_(std::move(batches)), rows_(std::move(rows)) {
  for (const auto& batch : batches_) starts_.push_back(starts_.back() + batch->size());
  if (!rows_ || rows_->empty()) return;
  if (const std::size_t last = std::ranges::max(*rows_); last >= starts_.back()) {
    fail<UsageError>("{}: there is no row {} among the {}", place, last, starts_.back());
  }
}

ArrowRow HeldBatches::operator[](std::size_t example) const {
  const std::size_t row = rows_ ? (*rows_)[example] : example;
  const std::size_t batch = std::ranges::upper_bound(starts_, row) - starts_.begin() - 1;
  return {batches_[batch].get(), static_cast<std::int64_t>(row - starts_[batch])};
}

void ArrowInput::for_each_block(ColumnNumbers columns, TakeRows take) const {
  constexpr std::size_t block_rows = 8192;
  std::size_t first = 0;
  std::vector<ArrowRow> rows;
  const auto take_all = [&](std::size_t count, const auto& row_at) {
    for (std::size_t row = 0; row < count;) {
      check_for_cancellation();
      rows.clear();
      while (row < count && rows.size() < block_rows) rows.push_back(row_at(row++));
      take(first, rows);
      first += rows.size();
    }
  };
  if (const std::shared_ptr<const HeldBatches> all = held()) {
    return take_all(all->size(), [&](std::size_t row) { return (*all)[row]; });
  }
  for_each_batch(columns, [&](const ArrowBatch& batch) {
    take_all(batch.size(), [&](std::int64_t row) { return ArrowRow{&batch, row}; });
  });
}

}  // namespace headrace::detail
