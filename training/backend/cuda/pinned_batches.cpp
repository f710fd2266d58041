#include "training/backend/cuda/pinned_batches.h"

#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "headrace/error.h"

namespace headrace::detail::gpu {

std::shared_ptr<std::byte> PinnedBatches::take(std::size_t bytes) {
  if (bytes < least_bytes) return nullptr;
  if (std::shared_ptr<std::byte> spare = take_spare(bytes)) return spare;
  drop_unused_sizes();
  const auto buffer = std::make_shared<PinnedBuffer>();
  buffer->bytes = bytes;
  try {
    const Context::Scope scope(context_);
    buffer->memory = context_.allocate_pinned<std::byte>(bytes);
  } catch (const Error&) {
    return nullptr;
  }
  const std::lock_guard lock(mutex_);
  buffers_.emplace(buffer->memory.get(), buffer);
  return lend(buffer);
}

std::shared_ptr<std::byte> PinnedBatches::loan_of(const void* memory) {
  const auto* first = static_cast<const std::byte*>(memory);
  const std::lock_guard lock(mutex_);
  const auto later = buffers_.upper_bound(first);
  if (later == buffers_.begin()) return nullptr;
  const auto& [start, buffer] = *std::prev(later);
  return std::less()(first, start + buffer->bytes) ? buffer->loan.lock() : nullptr;
}

std::shared_ptr<std::byte> PinnedBatches::lend(const std::shared_ptr<PinnedBuffer>& buffer) {
  buffer->is_lent = true;
  // The deleter lasts as long as `loan` does, so it lets go of the buffer to break that circle.
  auto give_back = [held = buffer](std::byte* /*memory*/) mutable {
    held->is_lent = false;
    held.reset();
  };
  std::shared_ptr<std::byte> loan(buffer->memory.get(), std::move(give_back));
  buffer->loan = loan;
  return loan;
}

std::shared_ptr<std::byte> PinnedBatches::take_spare(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  for (const auto& [start, buffer] : buffers_) {
    if (buffer->bytes == bytes && !buffer->is_lent) return lend(buffer);
  }
  return nullptr;
}

/// A loader works ahead, so a size of which none is lent is that of a loader that has gone.
void PinnedBatches::drop_unused_sizes() {
  // Freeing waits for the GPU, so these outlive the lock.
  std::vector<std::shared_ptr<PinnedBuffer>> dropped;
  const std::lock_guard lock(mutex_);
  std::set<std::size_t> used;
  for (const auto& [start, buffer] : buffers_) {
    if (buffer->is_lent) used.insert(buffer->bytes);
  }
  for (const auto& [start, buffer] : buffers_) {
    if (!used.contains(buffer->bytes)) dropped.push_back(buffer);
  }
  for (const auto& buffer : dropped) buffers_.erase(buffer->memory.get());
}

}  // namespace headrace::detail::gpu
