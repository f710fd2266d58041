#include "src/loader/block_queue.h"

#include <algorithm>
#include <tuple>

#include "headrace/literals.h"

namespace headrace::detail {
namespace {

/// A request to an object store takes about as long to start as to bring this much.
constexpr std::size_t usual_block_bytes = 8_MiB;

/// Several requests for each worker are under way, or waiting to be used.
constexpr std::size_t bytes_per_worker = 4 * usual_block_bytes;

/// A group's lists take about 40 bytes a position, outside the budget.
constexpr std::size_t most_sequential_positions = 1 << 16;
constexpr std::size_t most_mixed_positions = 1 << 20;

/// The mean distance from one stored example to the next, over some places in the data.
double bytes_between_examples(const StreamDescription& stream) {
  const std::size_t group = std::min(stream.ordering->block_group_size(), stream.reader->size());
  if (stream.feed != nullptr || group == 0 || group > most_mixed_positions) return 0;
  const Reader& reader = *stream.reader;
  const std::size_t samples = std::min<std::size_t>(reader.size(), 256);
  double bytes = 0;
  for (std::size_t sample = 0; sample < samples; ++sample) {
    const std::size_t index = sample * (reader.size() / samples);
    const std::optional<Extent> extent = reader.extent(index);
    if (!extent) continue;
    const Extent next = reader.extent(std::min(index + 1, reader.size() - 1)).value_or(Extent{});
    const std::uint64_t gap = next.offset - extent->end();
    bytes += extent->size + (next.file == extent->file && gap <= widest_gap_in_block ? gap : 0);
  }
  return bytes / samples;
}

}  // namespace

BlockQueue::BlockQueue(const BatchSetting& setting, const BatchQueue& batches, std::size_t workers)
    : setting_(setting),
      stream_(*setting.stream),
      batches_(batches),
      workers_(workers),
      example_bytes_(bytes_between_examples(stream_)) {}

std::size_t BlockQueue::wanted_bytes() const {
  // One group is still in use while the next is read.
  const std::size_t group = std::min(stream_.ordering->block_group_size(), stream_.epoch_size());
  const double two_groups = 2.2 * example_bytes_ * static_cast<double>(group);
  return std::max(static_cast<std::size_t>(two_groups), workers_ * bytes_per_worker);
}

std::size_t BlockQueue::group_size() const {
  if (stream_.ordering->block_group_size() > 1) return stream_.ordering->block_group_size();
  const auto bytes = static_cast<double>(std::min(usual_block_bytes, share_ / 4));
  const double own = std::clamp<double>(bytes / example_bytes_, 1, most_sequential_positions);
  return static_cast<std::size_t>(own) * stream_.options.shard.count;
}

void BlockQueue::advance(bool are_useful, std::size_t share) {
  if (entries_.empty() && !are_useful) return;
  share_ = share;
  const RowPlace next = batches_.next_row();
  while (!entries_.empty()) {
    const BlockGroup& first = *entries_.front().group;
    if (std::tie(first.epoch, first.end) > std::tie(next.epoch, next.position)) break;
    entries_.pop_front();
  }
  if (!entries_.empty() && entries_.back().state == Entry::State::found) {
    // What could never be held beside the rest of its group is read example by example.
    Entry& last = entries_.back();
    const std::vector<Block>& blocks = last.group->blocks;
    if (!last.is_all_begun() && last.bytes_begun + blocks[last.next_block].extent.size > share_) {
      last.next_block = blocks.size();
    }
  }
  if (are_useful && (entries_.empty() || entries_.back().is_all_begun())) add_group();
}

void BlockQueue::add_group() {
  const std::size_t size = group_size();
  const std::size_t own = std::max<std::size_t>(size / stream_.options.shard.count, 1);
  const double bytes_ahead = static_cast<double>(entries_.size() * own) * example_bytes_;
  if (entries_.size() > 1 && bytes_ahead > static_cast<double>(share_)) return;

  const std::size_t epoch_size = stream_.epoch_size();
  RowPlace start = batches_.next_row();
  if (!entries_.empty()) start = {entries_.back().group->epoch, entries_.back().group->end};
  if (start.position >= epoch_size) start = {start.epoch + 1, 0};
  // As batches, blocks are no more than an epoch ahead of the consumer.
  const BatchPlace head = batches_.head_place();
  const RowPlace furthest{head.epoch + 1, stream_.shares.span(head).first_position};
  if (start >= furthest) return;
  const std::size_t end =
      start.position + std::min(size - start.position % size, epoch_size - start.position);
  entries_.push_back({std::make_shared<BlockGroup>(
      BlockGroup{start.epoch, start.position, end, batches_.stop()})});
}

bool BlockQueue::has_room_for(const Block& block) const {
  return held_.used() + block.extent.size <= share_ &&
         block.extent.size <= setting_.budget.available(Use::stored);
}

bool BlockQueue::has_task() const {
  if (entries_.empty()) return false;
  const Entry& last = entries_.back();
  if (last.state != Entry::State::found) return last.state == Entry::State::waiting;
  return !last.is_all_begun() && has_room_for(last.group->blocks[last.next_block]);
}

BlockTask BlockQueue::take_task() {
  Entry& last = entries_.back();
  ++running_;
  ++last.running;
  if (last.state == Entry::State::waiting) {
    last.state = Entry::State::finding;
    return {last.group, nullptr, std::min(2 * usual_block_bytes, share_ / 2)};
  }
  Block& block = last.group->blocks[last.next_block++];
  // A worker may just have taken the room.
  std::optional<Lease> lease =
      setting_.budget.try_take_past_reserve(block.extent.size, Use::stored);
  if (lease) {
    block.lease = std::move(*lease);
    block.share = held_.force(block.extent.size, Use::stored);
    last.bytes_begun += block.extent.size;
  }
  return {last.group, &block};
}

void BlockQueue::finish(const BlockTask& task) {
  --running_;
  // What is being read is near the back, of what may be thousands.
  const auto entry =
      std::ranges::find(entries_.rbegin(), entries_.rend(), task.group, &Entry::group);
  if (entry == entries_.rend()) return;
  --entry->running;
  entry->state = Entry::State::found;
  if (task.block != nullptr && task.block->bytes != nullptr) {
    entry->examples_read += task.block->examples;
  }
}

const std::shared_ptr<BlockGroup>* BlockQueue::next_rows_group() const {
  if (entries_.empty()) return nullptr;
  const std::shared_ptr<BlockGroup>& first = entries_.front().group;
  const RowPlace next = batches_.next_row();
  const bool has_it =
      next.epoch == first->epoch && next.position >= first->begin && next.position < first->end;
  return has_it ? &first : nullptr;
}

bool BlockQueue::holds_rows_back() const {
  if (next_rows_group() == nullptr) return false;
  return !entries_.front().is_all_begun() || entries_.front().running > 0;
}

bool BlockQueue::has_most_of_next_rows() const {
  if (next_rows_group() == nullptr) return false;
  return 2 * entries_.front().examples_read >= entries_.front().group->examples;
}

void BlockQueue::give_up_next_rows_blocks() {
  entries_.front().next_block = entries_.front().group->blocks.size();
}

}  // namespace headrace::detail
