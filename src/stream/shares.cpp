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
  if (uneven == 0) return;
  if (shard.remainder == Remainder::pad) last_round_ += shard.count - uneven;
  if (shard.remainder == Remainder::drop) last_round_ -= uneven;
  if (shard.remainder != Remainder::keep || last_round_ > shard.count) return;
  if (whole_rounds_ == 0 || batch_size_ == 1) {
    fail<UsageError>(
        "shard: {} examples in batches of {} would leave some of the {} ranks an empty batch; set "
        "the shard's remainder to pad, which repeats examples, to drop, or to allow_empty",
        epoch_size, batch_size_, shard.count);
  }
  keeping_ranks_ = shard.count - last_round_;
}

Shares::Span Shares::span(BatchPlace place) const {
  const auto start_in = [&](std::size_t round) {
    return round * global_batch_size() + shard_.rank * batch_size_;
  };
  const bool keeps_back = shard_.rank >= shard_.count - keeping_ranks_;
  if (place.index < whole_rounds_) {
    const bool is_short = keeps_back && place.index + 1 == whole_rounds_;
    return {start_in(place.index), batch_size_ - (is_short ? 1 : 0)};
  }
  if (!keeps_back || place.lacks_kept_back) return part_of_last_round();
  return {start_in(whole_rounds_ - 1) + batch_size_ - 1, 1};
}

std::size_t Shares::kept_back(BatchPlace place) const {
  return place.index == whole_rounds_ && !place.lacks_kept_back ? keeping_ranks_ : 0;
}

Shares::Span Shares::part_of_last_round() const {
  const std::size_t start = whole_rounds_ * global_batch_size();
  const std::size_t each = last_round_ / shard_.count;
  const std::size_t uneven = last_round_ % shard_.count;
  return {start + shard_.rank * each + std::min(shard_.rank, uneven),
          each + (shard_.rank < uneven ? 1 : 0)};
}

}  // namespace headrace::detail
