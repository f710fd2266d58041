#include "src/system/memory/buffer_pool.h"

#include "src/base/core/elements.h"
#include "src/system/memory/page_pool.h"

namespace headrace::detail {
namespace {

std::byte* allocate_buffer(std::size_t bytes) {
  return is_large_block(bytes) ? map_pages(bytes) : allocate_aligned(bytes).release();
}

void free_buffer(std::byte* buffer, std::size_t bytes) {
  if (is_large_block(bytes)) return unmap_pages(buffer, bytes);
  AlignedDelete()(buffer);
}

}  // namespace

BufferPool::BufferPool(std::size_t buffer_bytes, std::size_t most_spares)
    : buffer_bytes_(buffer_bytes), spares_(most_spares) {}

BufferPool::~BufferPool() {
  while (std::byte* buffer = pop()) free_buffer(buffer, buffer_bytes_);
}

std::shared_ptr<std::byte> BufferPool::take() {
  std::byte* spare = pop();
  return lend(spare != nullptr ? spare : allocate_buffer(buffer_bytes_));
}

std::shared_ptr<std::byte> BufferPool::take_spare() {
  std::byte* spare = pop();
  return spare != nullptr ? lend(spare) : nullptr;
}

std::shared_ptr<std::byte> BufferPool::lend(std::byte* buffer) {
  const auto give_back = [weak_pool = weak_from_this(), bytes = buffer_bytes_](std::byte* used) {
    const std::shared_ptr<BufferPool> pool = weak_pool.lock();
    if (pool == nullptr || !pool->keep(used)) free_buffer(used, bytes);
  };
  return {buffer, give_back};
}

void BufferPool::trim(std::size_t bytes) {
  while (spare_bytes() > bytes) {
    std::byte* buffer = pop();
    if (buffer == nullptr) return;
    free_buffer(buffer, buffer_bytes_);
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
