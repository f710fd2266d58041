#pragma once

#include <cstddef>
#include <cstdint>
#include <stop_token>
#include <vector>

#include "src/base/core/function_ref.h"
#include "src/stream/description.h"
#include "src/stream/fetch.h"

namespace headrace::detail {

/// Reading through a gap this wide, as a split leaves, is quicker than a seek or a request.
inline constexpr std::uint64_t widest_gap_in_block = 256 << 10;

/// Several examples that lie side by side in a file, and are read at once.
struct Block {
  Extent extent{};
  std::size_t examples = 0;
  /// Its bytes, in the loader's budget and in the blocks' share of that.
  Lease lease{};
  Lease share{};
  /// Null if it has not been read.
  AlignedBytes bytes{};
  bool has_waited = false;

  /// Returns whether a worker could have read it without waiting. Without its lease, or
  /// after a failure, it has no bytes: each example then reads for itself, and reports its own.
  bool read();
};

/// The blocks with the examples at some neighbouring positions of an epoch. One thread finds them,
/// one reads each, and after that any may use them.
struct BlockGroup {
  std::uint64_t epoch = 0;
  std::size_t begin = 0;
  std::size_t end = 0;
  /// Signals that nobody wants it any more.
  std::stop_token stop{};
  std::vector<Block> blocks{};
  /// For each position, its block's number; past the last if it has none.
  std::vector<std::uint32_t> block_numbers{};
  /// How many examples need reading, in a block or not.
  std::size_t examples = 0;

  /// Joins the extents of the examples that this rank needs, wherever two or more are close.
  void find_blocks(const StreamDescription& stream, std::uint64_t most_block_bytes,
                   FunctionRef<bool(std::size_t index)> is_cached);

  /// The block that has been read for a position, or null.
  const Block* block_at(std::size_t position) const;
};

}  // namespace headrace::detail
