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

  Ordering(std::size_t batch_size, bool drop_last);
  virtual ~Ordering() = default;

  std::size_t batch_size() const { return batch_size_; }
  std::size_t examples_per_epoch(std::size_t dataset_size) const;

  /// Writes the examples from `first_position` on, in time that does not depend on the position.
  virtual void fill(const Epoch& epoch, std::size_t first_position,
                    std::span<std::size_t> indices) const = 0;

 private:
  std::size_t batch_size_;
  bool drop_last_;
};

}  // namespace headrace::detail
