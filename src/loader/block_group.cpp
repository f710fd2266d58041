#include "src/loader/block_group.h"

#include <algorithm>
#include <limits>
#include <span>

#include "src/system/files/waiting.h"

namespace headrace::detail {
namespace {

struct PlacedExtent {
  Extent extent;
  /// Counted from the group's first position.
  std::size_t place;
};

bool comes_before(const PlacedExtent& left, const PlacedExtent& right) {
  if (left.extent.file != right.extent.file)
    return std::less()(left.extent.file, right.extent.file);
  return left.extent.offset < right.extent.offset;
}

/// One block from the front of some sorted extents.
Block first_block(std::span<const PlacedExtent> sorted, std::uint64_t most_bytes) {
  Block block{sorted[0].extent, 1};
  for (const PlacedExtent& next : sorted.subspan(1)) {
    const std::uint64_t size =
        std::max(block.extent.end(), next.extent.end()) - block.extent.offset;
    const bool is_close = next.extent.file == block.extent.file &&
                          next.extent.offset <= block.extent.end() + widest_gap_in_block;
    if (!is_close || size > most_bytes) break;
    block.extent.size = size;
    ++block.examples;
  }
  return block;
}

}  // namespace

bool Block::read() {
  if (lease.bytes() < extent.size) return false;
  try {
    AlignedBytes memory = allocate_aligned(extent.size);
    const std::span buffer(memory.get(), extent.size);
    const CallTimer timer;
    const bool is_at_hand = extent.file->try_read(extent.offset, buffer);
    if (!is_at_hand) extent.file->read(extent.offset, buffer);
    has_waited = timer.stop().has_waited;
    bytes = std::move(memory);
    return is_at_hand;
  } catch (...) {
    return false;
  }
}

void BlockGroup::find_blocks(const StreamDescription& stream, std::uint64_t most_block_bytes,
                             FunctionRef<bool(std::size_t index)> is_cached) {
  std::vector<std::size_t> indices(end - begin);
  stream.find_examples(epoch, begin, indices);
  std::vector<PlacedExtent> extents;
  for (std::size_t place = 0; place < indices.size(); ++place) {
    if (!stream.shares.is_own(begin + place) || is_cached(indices[place])) continue;
    ++examples;
    if (const auto extent = stream.reader->extent(indices[place]))
      extents.push_back({*extent, place});
  }
  std::ranges::sort(extents, comes_before);

  block_numbers.assign(indices.size(), std::numeric_limits<std::uint32_t>::max());
  for (std::span<const PlacedExtent> rest = extents; !rest.empty();) {
    Block block = first_block(rest, most_block_bytes);
    const std::span members = rest.first(block.examples);
    rest = rest.subspan(block.examples);
    if (members.size() == 1) continue;
    for (const PlacedExtent& member : members) block_numbers[member.place] = blocks.size();
    blocks.push_back(std::move(block));
  }
}

const Block* BlockGroup::block_at(std::size_t position) const {
  const std::size_t number = block_numbers[position - begin];
  return number < blocks.size() && blocks[number].bytes != nullptr ? &blocks[number] : nullptr;
}

}  // namespace headrace::detail
