#pragma once

#include <cstddef>
#include <optional>

#include "headrace/loader.h"

namespace headrace::bench {

/// Batches without end, epoch after epoch.
class Feed {
 public:
  virtual ~Feed() = default;

  /// Waits for the next batch, and returns the number of examples in it.
  virtual std::size_t next() = 0;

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
