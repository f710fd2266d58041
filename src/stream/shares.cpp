#include "src/stream/shares.h"

#include <algorithm>

#include "src/base/core/fail.h"

namespace headrace::detail {

Shares::Shares(std::size_t epoch_size, Grouping grouping, const Shard& shard)
    : batch_size_(grouping.batch_size), shard_(shard) {
  if (shard.rank >= shard.count) {
    fail<UsageError>("shard: ranks count from 0, so there is no rank {} among {}", shard.rank,
                     shard.count);
  }
  std::size_t round = 0;
  if (__builtin_mul_overflow(batch_size_, shard.count, &round)) {
    fail<UsageError>("shard: {} batches of {} are too many examples", shard.count, batch_size_);
  }
  whole_rounds_ = epoch_size / round;
  last_round_ = grouping.drop_last ? 0 : epoch_size % round;
  const std::size_t uneven = last_round_ % shard.count;
  if (uneven == 0 || shard.remainder == Remainder::keep) return;
  last_round_ += (shard.remainder == Remainder::pad ? shard.count : 0) - uneven;
}

Shares::Span Shares::span(std::size_t batch) const {
  const std::size_t start = batch * global_batch_size();
  if (batch < whole_rounds_) return {start + shard_.rank * batch_size_, batch_size_};
  const std::size_t each = last_round_ / shard_.count;
  const std::size_t uneven = last_round_ % shard_.count;
  return {start + shard_.rank * each + std::min(shard_.rank, uneven),
          each + (shard_.rank < uneven ? 1 : 0)};
}

}  // namespace headrace::detail
