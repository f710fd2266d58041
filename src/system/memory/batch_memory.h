#pragma once

#include <cstddef>
#include <memory>

namespace headrace::detail {

/// Where a loader's consumer would like its batches to be made, such as in pinned memory.
class BatchMemory {
 public:
  virtual ~BatchMemory() = default;

  /// Uninitialised and aligned, or null to leave it to the loader. Any threads may call it, and
  /// what it gives may outlive it.
  virtual std::shared_ptr<std::byte> take(std::size_t bytes) = 0;
};

}  // namespace headrace::detail
