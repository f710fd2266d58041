#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "headrace/loader.h"

namespace headrace::bench {

/// A hash of `bytes` and of all that went into `so_far`.
std::uint64_t checksum_of(std::span<const std::byte> bytes, std::uint64_t so_far = 0);

/// Of every source's values.
std::uint64_t checksum_of(const Batch& batch);

/// Batches without end, epoch after epoch.
class Feed {
 public:
  virtual ~Feed() = default;

  /// Waits for the next batch, and returns the number of examples in it.
  virtual std::size_t next() = 0;

  /// The checksum of the batch that came last.
  virtual std::uint64_t checksum() const = 0;

  /// Throws away all work done for batches not yet delivered, and starts an epoch.
  virtual void start_afresh() {}

  virtual Profile profile() const { return {}; }
};

class LoaderFeed final : public Feed {
 public:
  LoaderFeed(const DataStream& stream, const LoaderOptions& options) : loader_(stream, options) {}

  std::size_t next() override {
    if (batch_) ++*batch_;
    if (!batch_ || *batch_ == Loader::end()) batch_ = loader_.begin();
    return (*batch_)->size();
  }

  std::uint64_t checksum() const override { return checksum_of(**batch_); }

  void start_afresh() override {
    batch_.reset();
    // The loader has been running ahead into its next epoch, and would keep that work.
    loader_.set_epoch(loader_.next_epoch() + 1);
  }

  Profile profile() const override { return loader_.profile(); }

 private:
  Loader loader_;
  std::optional<Loader::Iterator> batch_;
};

}  // namespace headrace::bench
