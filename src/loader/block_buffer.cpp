#include "src/loader/block_buffer.h"

#include <algorithm>

#include "headrace/literals.h"
#include "src/loader/pace.h"

namespace headrace::detail {
namespace {

/// Reading through a gap this wide, as a split leaves, is quicker than a seek.
constexpr std::uint64_t widest_gap = 256_KiB;

/// The bytes from one example to the next, on average over some places in the data.
double mean_stride(const Reader& reader) {
  const std::size_t samples = std::min<std::size_t>(reader.size(), 256);
  double bytes = 0;
  for (std::size_t sample = 0; sample < samples; ++sample) {
    const std::size_t index = sample * (reader.size() / samples);
    const std::optional<Extent> extent = reader.extent(index);
    if (!extent) continue;
    const Extent next = reader.extent(std::min(index + 1, reader.size() - 1)).value_or(Extent{});
    const std::uint64_t gap = next.offset - (extent->offset + extent->size);
    bytes += extent->size + (next.file == extent->file && gap <= widest_gap ? gap : 0);
  }
  return bytes / samples;
}

}  // namespace

std::unique_ptr<BlockBuffer> BlockBuffer::make(const BatchSetting& setting) {
  const StreamDescription& stream = *setting.stream;
  const std::size_t window = std::min(stream.ordering->window_size(), stream.reader->size());
  if (window == 0) return nullptr;
  // One window is still in use while the next is read, and the reads in flight may span many.
  const std::size_t examples = 2 * (window + Pace::most_readers);
  const auto wanted = static_cast<std::size_t>(1.2 * mean_stride(*stream.reader) * examples);
  const std::size_t bytes = std::min(wanted, (setting.budget.limit() - setting.layout.bytes) / 2);
  if (bytes == 0) return nullptr;
  return std::make_unique<BlockBuffer>(stream, setting.budget.take(bytes, Use::stored));
}

BlockBuffer::BlockBuffer(const StreamDescription& stream, Lease lease)
    : stream_(stream), lease_(std::move(lease)) {}

bool BlockBuffer::read(const PlacedExample& example, Fetch::Waiting waiting, const Extent& wanted,
                       std::uint8_t* buffer) {
  if (waiting == Fetch::Waiting::refused && !is_cold_) return false;
  const std::shared_ptr<Block> block = find(example, waiting);
  if (block == nullptr || block->bytes == nullptr) return false;
  const std::byte* start = block->bytes.get();
  for (const Extent& extent : block->extents) {
    if (extent.file == wanted.file && wanted.offset >= extent.offset &&
        wanted.offset + wanted.size <= extent.offset + extent.size) {
      std::copy_n(start + (wanted.offset - extent.offset), wanted.size,
                  reinterpret_cast<std::byte*>(buffer));
      return true;
    }
    start += extent.size;
  }
  return false;
}

std::shared_ptr<BlockBuffer::Block> BlockBuffer::find(const PlacedExample& example,
                                                      Fetch::Waiting waiting) {
  const std::size_t size = stream_.reader->size();
  const Ordering& ordering = *stream_.ordering;
  const Ordering::Block place =
      ordering.block_at({size, example.seed, example.epoch}, example.position % size);
  const std::uint64_t window =
      example.epoch * ((size - 1) / ordering.window_size() + 1) + place.window;

  Lock lock(mutex_);
  const auto found = std::ranges::find_if(blocks_, [&](const std::shared_ptr<Block>& block) {
    return block->window == window && block->first_index == place.first_index;
  });
  std::shared_ptr<Block> block = found == blocks_.end() ? nullptr : *found;
  if (block != nullptr && !block->is_loading) return block;
  // Even trying the file would start the kernel on a seek for this one example.
  if (waiting == Fetch::Waiting::refused) throw WouldBlock{};
  if (block != nullptr) {
    loaded_.wait(lock, [&] { return !block->is_loading; });
    return block;
  }
  block = std::make_shared<Block>(Block{window, place.first_index, extents_of(place)});
  for (const Extent& extent : block->extents) block->size += extent.size;
  if (!make_room(*block)) return nullptr;
  blocks_.push_back(block);
  used_ += block->size;
  load(*block, lock);
  return block;
}

std::vector<Extent> BlockBuffer::extents_of(const Ordering::Block& block) const {
  std::vector<Extent> extents;
  for (std::size_t i = 0; i < block.size; ++i) {
    const auto extent = stream_.reader->extent((block.first_index + i) % stream_.reader->size());
    if (!extent) continue;
    const Extent last = extents.empty() ? Extent{} : extents.back();
    if (last.file == extent->file && extent->offset - (last.offset + last.size) <= widest_gap) {
      extents.back().size = extent->offset + extent->size - last.offset;
    } else {
      extents.push_back(*extent);
    }
  }
  return extents;
}

bool BlockBuffer::make_room(const Block& block) {
  const auto fits = [&] { return used_ + block.size <= lease_.bytes(); };
  for (auto other = blocks_.begin(); other != blocks_.end() && !fits();) {
    const Block& held = **other;
    // A straggler from one window must not undo the work for the next.
    if (held.is_loading || held.window == block.window || held.window == block.window + 1) {
      ++other;
    } else {
      used_ -= held.size;
      other = blocks_.erase(other);
    }
  }
  return fits();
}

void BlockBuffer::load(Block& block, Lock& lock) {
  lock.unlock();
  AlignedBytes bytes;
  try {
    bytes = allocate_aligned(block.size);
    std::byte* next = bytes.get();
    for (const Extent& extent : block.extents) {
      const std::span buffer(std::exchange(next, next + extent.size), extent.size);
      const bool is_cold = !extent.file->try_read(extent.offset, buffer);
      is_cold_ = is_cold;
      if (is_cold) extent.file->read(extent.offset, buffer);
    }
  } catch (...) {
    bytes = nullptr;  // Each example then reads for itself, and reports its own failure.
  }
  lock.lock();
  block.bytes = std::move(bytes);
  block.is_loading = false;
  loaded_.notify_all();
}

}  // namespace headrace::detail
