#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "src/loader/pending_batch.h"

namespace headrace::detail {

/// Under a block-shuffled order, reads each block with one seek and serves its examples' reads from
/// memory. It takes its share of the budget for good, so batches never crowd it out, and a block
/// that does not fit is simply read example by example. Any threads may use it.
class BlockBuffer {
 public:
  /// Null if the order has no blocks, or the data's neighbours do not lie side by side.
  static std::unique_ptr<BlockBuffer> make(const BatchSetting& setting);

  BlockBuffer(const StreamDescription& stream, Lease lease);

  /// Serves one of an example's reads, loading its block if it may wait. False if the read is to go
  /// to the file. May throw `WouldBlock`.
  bool read(const PlacedExample& example, Fetch::Waiting waiting, const Extent& wanted,
            std::uint8_t* buffer);

 private:
  struct Block {
    /// Counted across epochs.
    std::uint64_t window = 0;
    std::size_t first_index = 0;
    std::vector<Extent> extents{};
    std::size_t size = 0;
    bool is_loading = true;
    /// The extents, end to end; null if they could not be had.
    AlignedBytes bytes{};
  };
  using Lock = std::unique_lock<std::mutex>;

  std::shared_ptr<Block> find(const PlacedExample& example, Fetch::Waiting waiting);
  std::vector<Extent> extents_of(const Ordering::Block& block) const;
  bool make_room(const Block& block);
  void load(Block& block, Lock& lock);

  const StreamDescription& stream_;
  Lease lease_;
  /// Whether the latest block had to wait for storage. While it is false, examples read by
  /// themselves what needs no waiting, and never take the lock.
  std::atomic<bool> is_cold_ = false;
  std::mutex mutex_;
  std::condition_variable loaded_;
  std::list<std::shared_ptr<Block>> blocks_;
  std::size_t used_ = 0;
};

}  // namespace headrace::detail
