#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "src/stream/batch_operations.h"

namespace headrace::detail {

/// What stands behind a `Scheme`: which example is at each position of an epoch.
class Ordering : public std::enable_shared_from_this<Ordering> {
 public:
  struct Epoch {
    std::size_t dataset_size;
    std::uint64_t seed;
    std::uint64_t number;
  };

  Ordering(std::size_t batch_size, bool drop_last);
  virtual ~Ordering() = default;

  Grouping grouping() const { return grouping_; }

  /// The ordering for one data set, which alone may be asked to `fill`. Throws `UsageError`.
  virtual std::shared_ptr<const Ordering> bind(const Reader& /*reader*/) const {
    return shared_from_this();
  }

  /// Names it in saved states, so it must never change.
  virtual std::string text() const = 0;

  virtual std::size_t epoch_size(std::size_t dataset_size) const { return dataset_size; }

  /// Writes the examples from `first_position` on, in time that does not depend on the position.
  virtual void fill(const Epoch& epoch, std::size_t first_position,
                    std::span<std::size_t> indices) const = 0;

  /// How many positions in a row draw on one group of blocks of neighbouring examples. It is 1 for
  /// the data's own order, and 0 for an order without blocks.
  virtual std::size_t block_group_size() const { return 0; }

  /// Whether the consumer says which examples each batch has.
  virtual bool takes_requests() const { return false; }

 private:
  Grouping grouping_;
};

}  // namespace headrace::detail
