#include "src/profile/timeline.h"

#include <algorithm>

namespace headrace::detail {
namespace {

void merge(Timeline::Entry& entry, const Timeline::Entry& next) {
  using B = BatchProfile;
  BatchProfile& mean = entry.batch;
  mean.batches += next.batch.batches;
  const double weight = static_cast<double>(next.batch.batches) / static_cast<double>(mean.batches);
  for (double B::*const figure :
       {&B::examples, &B::wait_ms, &B::ready_ms, &B::consumer_ms, &B::ready_batches,
        &B::pending_reads, &B::held_bytes, &B::bytes_read, &B::storage_reads, &B::cache_hits}) {
    mean.*figure += weight * (next.batch.*figure - mean.*figure);
  }
  mean.seconds = next.batch.seconds;
  mean.longest_wait_ms = std::max(mean.longest_wait_ms, next.batch.longest_wait_ms);
  if (next.slowest.seconds > entry.slowest.seconds) entry.slowest = next.slowest;
}

}  // namespace

Timeline::Entry Timeline::Entry::of(const BatchSample& sample, std::uint64_t number) {
  const BatchProfile batch{.number = number,
                           .epoch = sample.epoch,
                           .seconds = sample.delivered_at,
                           .examples = static_cast<double>(sample.examples),
                           .wait_ms = 1e3 * sample.wait,
                           .longest_wait_ms = 1e3 * sample.wait,
                           .ready_ms = 1e3 * sample.ready,
                           .consumer_ms = 1e3 * sample.consumer,
                           .ready_batches = static_cast<double>(sample.ready_batches),
                           .pending_reads = static_cast<double>(sample.pending_reads),
                           .held_bytes = static_cast<double>(sample.held_bytes),
                           .bytes_read = static_cast<double>(sample.costs.bytes_read),
                           .storage_reads = static_cast<double>(sample.costs.storage_reads),
                           .cache_hits = static_cast<double>(sample.costs.cache_hits)};
  return {batch, sample.costs.slowest};
}

void Timeline::add(const Entry& batch) {
  if (!entries_.empty() && entries_.back().batch.batches < batches_per_entry_) {
    return merge(entries_.back(), batch);
  }
  if (entries_.size() == most_entries) {
    for (std::size_t pair = 0; pair < most_entries / 2; ++pair) {
      merge(entries_[2 * pair], entries_[2 * pair + 1]);
      entries_[pair] = entries_[2 * pair];
    }
    entries_.resize(most_entries / 2);
    batches_per_entry_ *= 2;
  }
  entries_.push_back(batch);
}

}  // namespace headrace::detail
