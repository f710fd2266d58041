#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace headrace::detail {

/// What stands behind a `Scheme`: which example is at each position of an epoch.
class Ordering {
 public:
  struct Epoch {
    std::size_t dataset_size;
    std::uint64_t seed;
    std::uint64_t number;
  };

  /// Neighbouring examples that are all used within one window of positions.
  struct Block {
    std::size_t window;
    /// The examples run on from the end of the data set to its start.
    std::size_t first_index;
    std::size_t size;
  };

  Ordering(std::size_t batch_size, bool drop_last);
  virtual ~Ordering() = default;

  std::size_t batch_size() const { return batch_size_; }
  std::size_t examples_per_epoch(std::size_t dataset_size) const;

  /// Writes the examples from `first_position` on, in time that does not depend on the position.
  virtual void fill(const Epoch& epoch, std::size_t first_position,
                    std::span<std::size_t> indices) const = 0;

  /// The positions in a window of blocks; 0 if the order has no blocks.
  virtual std::size_t window_size() const { return 0; }

  /// Where the order has blocks: the one with the example at `position`.
  virtual Block block_at(const Epoch& /*epoch*/, std::size_t /*position*/) const { return {}; }

 private:
  std::size_t batch_size_;
  bool drop_last_;
};

}  // namespace headrace::detail
