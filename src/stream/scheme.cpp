#include "headrace/scheme.h"

#include <numeric>

#include "src/core/fail.h"
#include "src/random/permutation.h"
#include "src/stream/ordering.h"

namespace headrace {
namespace detail {

Ordering::Ordering(std::size_t batch_size, bool drop_last)
    : batch_size_(batch_size), drop_last_(drop_last) {
  if (batch_size == 0) fail<UsageError>("scheme: batch_size must be at least 1");
}

std::size_t Ordering::examples_per_epoch(std::size_t dataset_size) const {
  return drop_last_ ? dataset_size - dataset_size % batch_size_ : dataset_size;
}

namespace {

class Sequential final : public Ordering {
 public:
  using Ordering::Ordering;

  void fill(const Epoch& /*epoch*/, std::size_t first_position,
            std::span<std::size_t> indices) const override {
    std::iota(indices.begin(), indices.end(), first_position);
  }
};

class Shuffled final : public Ordering {
 public:
  using Ordering::Ordering;

  void fill(const Epoch& epoch, std::size_t first_position,
            std::span<std::size_t> indices) const override {
    const Permutation order(epoch.dataset_size,
                            Random(epoch.seed, "shuffled_scheme", {.epoch = epoch.number}));
    for (std::size_t& index : indices) index = order(first_position++);
  }
};

}  // namespace
}  // namespace detail

Scheme::Scheme(const SequentialScheme& scheme)
    : impl_(std::make_shared<detail::Sequential>(scheme.batch_size, scheme.drop_last)) {}

Scheme::Scheme(const ShuffledScheme& scheme)
    : impl_(std::make_shared<detail::Shuffled>(scheme.batch_size, scheme.drop_last)) {}

}  // namespace headrace
