#pragma once

#include <deque>
#include <limits>
#include <memory>

#include "src/loader/batch_queue.h"
#include "src/loader/block_group.h"

namespace headrace::detail {

/// Work for the read pool: reading a block or, without one, finding a group's blocks.
struct BlockTask {
  std::shared_ptr<BlockGroup> group;
  Block* block = nullptr;
  std::uint64_t most_block_bytes = 0;
};

/// Decides which blocks are read ahead of the batches, where the order has neighbours close
/// together. Rows wait until their group has been read, so no thread ever waits for a block. It has
/// no threads, and is not thread-safe.
class BlockQueue {
 public:
  BlockQueue(const BatchSetting& setting, const BatchQueue& batches, std::size_t workers);

  /// About the bytes from one example to the next; 0 if the order or the data has no blocks.
  double example_bytes() const { return example_bytes_; }

  /// The memory that would keep the workers busy.
  std::size_t wanted_bytes() const;

  /// Forgets the groups whose rows have been handed out, and looks further ahead while blocks
  /// `are_useful`. They hold no more than `share` bytes. Call it after any change.
  void advance(bool are_useful, std::size_t share);

  bool has_task() const;
  BlockTask take_task();
  void finish(const BlockTask& task);

  /// Whether the next rows to be handed out must wait for their blocks.
  bool holds_rows_back() const;

  /// Whether they do so for want of memory.
  bool lacks_memory() const { return holds_rows_back() && !has_task() && running_ == 0; }

  /// Those rows' group, or null. It has been read, unless they are held back.
  const std::shared_ptr<BlockGroup>* next_rows_group() const;

  /// Whether most of that group's examples are in blocks that have been read.
  bool has_most_of_next_rows() const;

  /// Lets those rows go on without the blocks that are not yet begun.
  void give_up_next_rows_blocks();

  void clear() { entries_.clear(); }

 private:
  struct Entry {
    std::shared_ptr<BlockGroup> group;
    enum class State { waiting, finding, found } state = State::waiting;
    /// The blocks from this one on are not yet begun.
    std::size_t next_block = 0;
    std::size_t running = 0;
    std::size_t bytes_begun = 0;
    std::size_t examples_read = 0;

    bool is_all_begun() const {
      return state == State::found && next_block == group->blocks.size();
    }
  };

  /// The positions in a whole group.
  std::size_t group_size() const;
  void add_group();
  bool has_room_for(const Block& block) const;

  const BatchSetting& setting_;
  const StreamDescription& stream_;
  const BatchQueue& batches_;
  std::size_t workers_;
  double example_bytes_;
  std::size_t share_ = 0;
  /// Only counts what the blocks hold, since the last row that uses one frees it.
  Budget held_{std::numeric_limits<std::size_t>::max()};
  /// In order. All but the last are all begun.
  std::deque<Entry> entries_;
  std::size_t running_ = 0;
};

}  // namespace headrace::detail
