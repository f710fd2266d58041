#include "src/system/memory/buffer_pool.h"

#include "src/base/core/elements.h"
#include "src/system/memory/huge_pages.h"

namespace headrace::detail {
namespace {

/// Huge pages spare a large batch nearly all of its page faults.
std::byte* allocate_buffer(std::size_t bytes) {
  std::byte* buffer = allocate_aligned(bytes).release();
  ask_for_huge_pages(buffer, bytes);
  return buffer;
}

}  // namespace

BufferPool::BufferPool(std::size_t buffer_bytes, std::size_t most_spares)
    : buffer_bytes_(buffer_bytes), spares_(most_spares) {}

BufferPool::~BufferPool() {
  while (std::byte* buffer = pop()) AlignedDelete()(buffer);
}

std::shared_ptr<std::byte> BufferPool::take() {
  const auto give_back = [weak_pool = weak_from_this()](std::byte* buffer) {
    const std::shared_ptr<BufferPool> pool = weak_pool.lock();
    if (pool == nullptr || !pool->keep(buffer)) AlignedDelete()(buffer);
  };
  std::byte* spare = pop();
  return {spare != nullptr ? spare : allocate_buffer(buffer_bytes_), give_back};
}

void BufferPool::trim(std::size_t bytes) {
  while (spare_count_ * buffer_bytes_ > bytes) {
    std::byte* buffer = pop();
    if (buffer == nullptr) return;
    AlignedDelete()(buffer);
  }
}

bool BufferPool::keep(std::byte* buffer) {
  ++spare_count_;
  if (spares_.push(buffer)) return true;
  --spare_count_;
  return false;
}

std::byte* BufferPool::pop() {
  auto* buffer = static_cast<std::byte*>(spares_.pop());
  if (buffer != nullptr) --spare_count_;
  return buffer;
}

}  // namespace headrace::detail
