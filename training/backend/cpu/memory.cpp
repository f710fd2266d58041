#include "training/backend/cpu/memory.h"

#include <atomic>
#include <cstring>
#include <new>
#include <utility>

#include "src/base/core/fail.h"
#include "src/system/machine/available_memory.h"
#include "src/system/memory/huge_pages.h"

namespace headrace::detail {
namespace {

constexpr std::size_t cache_line = 64;

/// Weights and their states are read at equal offsets, which would contend for the same places in
/// the caches if all arrays began at the start of a page.
std::size_t next_stagger() {
  static std::atomic<std::size_t> arrays = 0;
  return arrays++ % 16 * 133 * cache_line;
}

/// Linux grants more than it has, and ends the process when that is filled.
bool is_plainly_too_much(std::size_t bytes) {
  if (bytes < 128 * huge_page) return false;
  const std::size_t available = available_memory_under("/");
  return available != 0 && bytes > available;
}

}  // namespace

std::shared_ptr<void> allocate_zeros(std::size_t count, std::size_t element_size) {
  const std::size_t bytes = count * element_size;
  // Huge pages spare a table's scattered rows most of their misses in the TLB.
  const bool is_huge = bytes >= huge_page;
  const std::size_t offset = is_huge ? next_stagger() : 0;
  const std::align_val_t boundary{is_huge ? huge_page : cache_line};
  void* start = nullptr;
  if (!is_plainly_too_much(bytes)) start = ::operator new(offset + bytes, boundary, std::nothrow);
  if (start == nullptr) {
    fail<Error>("trainer: there is no memory for {} numbers; use a smaller model or batch", count);
  }
  std::shared_ptr<void> owner(start, [=](void* data) { ::operator delete(data, boundary); });
  ask_for_huge_pages(start, offset + bytes);
  return {std::move(owner), std::memset(static_cast<std::byte*>(start) + offset, 0, bytes)};
}

}  // namespace headrace::detail
