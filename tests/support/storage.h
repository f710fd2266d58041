#pragma once

#include <atomic>
#include <functional>

#include "headrace/storage.h"

namespace headrace::testing {

/// The file system, with its reads counted. It never has data at hand, so every read is made once,
/// on the read pool.
class WatchedStorage final : public Storage {
 public:
  std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override;

  mutable std::atomic<std::size_t> reads = 0;
  mutable std::atomic<std::size_t> bytes = 0;
  /// May block or throw.
  std::function<void(const std::filesystem::path& path, std::uint64_t offset, std::size_t size)>
      before_read;
};

}  // namespace headrace::testing
