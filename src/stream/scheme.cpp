#include "headrace/scheme.h"

#include <algorithm>
#include <numeric>

#include "src/base/core/fail.h"
#include "src/base/random/permutation.h"
#include "src/stream/neighbours.h"
#include "src/stream/ordering.h"

namespace headrace {
namespace detail {

Ordering::Ordering(std::size_t batch_size, bool drop_last) : grouping_{batch_size, drop_last} {
  if (batch_size == 0) fail<UsageError>("scheme: batch_size must be at least 1");
}

namespace {

class Sequential final : public Ordering {
 public:
  using Ordering::Ordering;

  std::string text() const override { return "sequential"; }

  std::size_t block_group_size() const override { return 1; }

  void fill(const Epoch& /*epoch*/, std::size_t first_position,
            std::span<std::size_t> indices) const override {
    std::iota(indices.begin(), indices.end(), first_position);
  }
};

class Shuffled final : public Ordering {
 public:
  using Ordering::Ordering;

  std::string text() const override { return "shuffled"; }

  void fill(const Epoch& epoch, std::size_t first_position,
            std::span<std::size_t> indices) const override {
    const Permutation order(epoch.dataset_size,
                            Random(epoch.seed, "shuffled_scheme", {.epoch = epoch.number}));
    for (std::size_t& index : indices) index = order(first_position++);
  }
};

class BlockShuffled final : public Ordering {
 public:
  explicit BlockShuffled(const BlockShuffledScheme& scheme)
      : Ordering(scheme.batch_size, scheme.drop_last),
        block_size_(scheme.block_size),
        allows_sorted_(scheme.allow_sorted) {
    if (__builtin_mul_overflow(block_size_, scheme.blocks_mixed, &group_size_) ||
        group_size_ == 0) {
      fail<UsageError>("scheme: cannot mix {} blocks of {} examples", scheme.blocks_mixed,
                       block_size_);
    }
  }

  std::shared_ptr<const Ordering> bind(const Reader& reader) const override {
    // One group of blocks that holds everything is a full shuffle.
    if (allows_sorted_ || reader.size() <= group_size_) return shared_from_this();
    const SourceSpec* label = find_sorted_label(reader, block_size_);
    if (label == nullptr) return shared_from_this();
    fail<UsageError>(
        "block shuffle: the data is sorted by '{}', so a batch would hold few of its values and a "
        "model would learn less; pack the data with shuffle (headrace pack --shuffle) and use that "
        "pack, or accept the loss with allow_sorted (--allow-sorted)",
        label->name);
  }

  void fill(const Epoch& epoch, std::size_t first_position,
            std::span<std::size_t> indices) const override {
    const Blocks blocks(*this, epoch);
    while (!indices.empty()) {
      const std::size_t start = first_position - first_position % group_size_;
      const Permutation mixed = mixing(epoch, start);
      for (; !indices.empty() && first_position - start < group_size_;
           indices = indices.subspan(1)) {
        indices[0] = blocks.index_at(start + mixed(first_position++ - start));
      }
    }
  }

  std::string text() const override {
    return fmt::format("block_shuffled({}, {})", block_size_, group_size_ / block_size_);
  }

  std::size_t block_group_size() const override { return group_size_; }

 private:
  /// An epoch's examples with their blocks shuffled, before any mixing. The short block comes last,
  /// and the cuts move each epoch, so that no example always has the same company or comes late.
  class Blocks {
   public:
    Blocks(const BlockShuffled& scheme, const Epoch& epoch)
        : size_(epoch.dataset_size),
          block_size_(scheme.block_size_),
          order_(size_ / block_size_, Random(epoch.seed, "block_order", {.epoch = epoch.number})),
          shift_(Random(epoch.seed, "block_cuts", {.epoch = epoch.number}).integer(0, size_ - 1)) {}

    std::size_t index_at(std::size_t place) const {
      const std::size_t slot = place / block_size_;
      const std::size_t block = slot < size_ / block_size_ ? order_(slot) : slot;
      return (shift_ + block * block_size_ + place % block_size_) % size_;
    }

   private:
    std::size_t size_;
    std::size_t block_size_;
    Permutation order_;
    std::size_t shift_;
  };

  Permutation mixing(const Epoch& epoch, std::size_t group_start) const {
    return {std::min(group_size_, epoch.dataset_size - group_start),
            Random(epoch.seed, "block_mixing", {epoch.number, group_start})};
  }

  std::size_t block_size_;
  bool allows_sorted_;
  std::size_t group_size_ = 0;
};

/// An epoch without end. Its own order serves only to draw substitutes for bad examples.
class Requested final : public Ordering {
 public:
  using Ordering::Ordering;

  std::string text() const override { return "requested"; }

  bool takes_requests() const override { return true; }

  std::size_t epoch_size(std::size_t /*dataset_size*/) const override {
    return std::size_t{1} << 62;
  }

  void fill(const Epoch& epoch, std::size_t first_position,
            std::span<std::size_t> indices) const override {
    for (std::size_t& index : indices) index = first_position++ % epoch.dataset_size;
  }
};

}  // namespace
}  // namespace detail

Scheme::Scheme(const SequentialScheme& scheme)
    : impl_(std::make_shared<detail::Sequential>(scheme.batch_size, scheme.drop_last)) {}

Scheme::Scheme(const ShuffledScheme& scheme)
    : impl_(std::make_shared<detail::Shuffled>(scheme.batch_size, scheme.drop_last)) {}

Scheme::Scheme(const BlockShuffledScheme& scheme)
    : impl_(std::make_shared<detail::BlockShuffled>(scheme)) {}

Scheme::Scheme(const RequestedScheme& scheme)
    : impl_(std::make_shared<detail::Requested>(scheme.batch_size, false)) {}

}  // namespace headrace
