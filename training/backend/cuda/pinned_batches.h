#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

#include "src/system/memory/batch_memory.h"
#include "training/backend/cuda/context.h"

namespace headrace::detail::gpu {

/// Lends pinned memory for loaders to make batches in, so that the GPU can copy them from where
/// they are. Pinning is slow, so a buffer that comes back is kept. Any threads may use it.
class PinnedBatches final : public BatchMemory {
 public:
  /// Less than this joins the rest of its batch in one copy, and is not worth pinning.
  static constexpr std::size_t least_bytes = 128 << 10;

  explicit PinnedBatches(const Context& context) : context_(context) {}

  /// Null for a small batch, or if no more can be pinned.
  std::shared_ptr<std::byte> take(std::size_t bytes) override;

  /// Keeps the buffer that holds `memory` from being lent again. Null if it is in none of them.
  std::shared_ptr<std::byte> loan_of(const void* memory);

 private:
  struct PinnedBuffer {
    std::shared_ptr<std::byte> memory;
    std::size_t bytes = 0;
    std::weak_ptr<std::byte> loan;
    /// A loan ends without the lock, since a forked child may drop a batch.
    std::atomic<bool> is_lent = false;
  };

  static std::shared_ptr<std::byte> lend(const std::shared_ptr<PinnedBuffer>& buffer);
  std::shared_ptr<std::byte> take_spare(std::size_t bytes);
  void drop_unused_sizes();

  Context context_;
  std::mutex mutex_;
  /// By their addresses.
  std::map<const std::byte*, std::shared_ptr<PinnedBuffer>> buffers_;
};

}  // namespace headrace::detail::gpu
