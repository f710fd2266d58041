#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

#include "src/system/threads/pointer_stack.h"

namespace headrace::detail {

/// Buffers of one size that come back for reuse when their last owner lets go, on any thread and
/// without a lock. The latest one back is the next one out, being the likeliest to be in cache.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  /// Must be owned by a `shared_ptr`.
  BufferPool(std::size_t buffer_bytes, std::size_t most_spares);
  ~BufferPool();

  /// Uninitialised and aligned; it may outlive the pool.
  std::shared_ptr<std::byte> take();

  /// A spare buffer, which is quick to give; null if there is none.
  std::shared_ptr<std::byte> take_spare();

  std::size_t spare_bytes() const { return spare_count_ * buffer_bytes_; }

  /// Frees spare buffers until they hold no more than `bytes`.
  void trim(std::size_t bytes);

 private:
  std::shared_ptr<std::byte> lend(std::byte* buffer);
  bool keep(std::byte* buffer);
  std::byte* pop();

  std::size_t buffer_bytes_;
  PointerStack spares_;
  std::atomic<std::size_t> spare_count_ = 0;
};

}  // namespace headrace::detail
