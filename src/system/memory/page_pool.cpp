#include "src/system/memory/page_pool.h"

#include <algorithm>
#include <iterator>
#include <new>

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/system/memory/huge_pages.h"

namespace headrace::detail {
namespace {

/// Only a child writes it, while it has one thread.
int forks = 0;

int count_forks() {
  static pthread_once_t registration = PTHREAD_ONCE_INIT;
  pthread_once(&registration, [] { pthread_atfork(nullptr, nullptr, [] { ++forks; }); });
  return forks;
}

std::size_t in_whole_pages(std::size_t bytes) {
  const auto page = static_cast<std::size_t>(getpagesize());
  return (bytes + page - 1) / page * page;
}

}  // namespace

std::byte* map_pages(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  ask_for_huge_pages(memory, bytes);
  return static_cast<std::byte*>(memory);
}

void unmap_pages(std::byte* memory, std::size_t bytes) {
  munmap(memory, bytes);
}

PagePool::PagePool(const Budget& budget) : budget_(budget), forks_before_(count_forks()) {}

std::byte* PagePool::allocate(std::size_t bytes) {
  bytes = in_whole_pages(bytes);
  if (is_inherited()) return map_pages(bytes);
  if (std::byte* memory = reuse(bytes)) return memory;
  trim_to(room());
  return map_pages(bytes);
}

void PagePool::deallocate(std::byte* memory, std::size_t bytes) noexcept {
  bytes = in_whole_pages(bytes);
  if (is_inherited() || !keep(memory, bytes)) unmap_pages(memory, bytes);
}

void PagePool::trim(std::size_t other_spare_bytes) {
  if (other_spare_bytes != other_spare_bytes_) other_spare_bytes_ = other_spare_bytes;
  trim_to(room());
}

void PagePool::close() {
  {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
  }
  trim_to(0);
}

bool PagePool::is_inherited() const {
  return forks != forks_before_;
}

std::byte* PagePool::reuse(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto shortest = by_length_.lower_bound({bytes, nullptr});
  if (shortest == by_length_.end()) return nullptr;
  const auto [length, memory] = *shortest;
  erase({length, memory});
  if (length > bytes) insert({length - bytes, memory + bytes});
  return memory;
}

bool PagePool::keep(std::byte* memory, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (is_closed_ || spare_bytes_ + bytes > budget_.limit()) return false;
  if (const auto after = by_address_.find(memory + bytes); after != by_address_.end()) {
    bytes += after->second;
    erase({after->second, after->first});
  }
  if (const auto later = by_address_.lower_bound(memory); later != by_address_.begin()) {
    const auto [start, length] = *std::prev(later);
    if (start + length == memory) {
      erase({length, start});
      memory = start;
      bytes += length;
    }
  }
  insert({bytes, memory});
  return true;
}

void PagePool::trim_to(std::size_t bytes) {
  while (spare_bytes_ > bytes) {
    std::unique_lock lock(mutex_);
    if (spare_bytes_ <= bytes) return;
    // The shortest range is the least likely to serve again.
    const auto [length, memory] = *by_length_.begin();
    const std::size_t cut = std::min(length, in_whole_pages(spare_bytes_ - bytes));
    erase({length, memory});
    if (length > cut) insert({length - cut, memory + cut});
    lock.unlock();
    unmap_pages(memory, cut);
  }
}

std::size_t PagePool::room() const {
  const std::size_t available = budget_.available(Use::scratch);
  return available - std::min(available, other_spare_bytes_.load(std::memory_order_relaxed));
}

void PagePool::insert(Range range) {
  try {
    by_length_.insert(range);
    by_address_.emplace(range.second, range.first);
    spare_bytes_ += range.first;
  } catch (const std::bad_alloc&) {
    by_length_.erase(range);
    unmap_pages(range.second, range.first);
  }
}

void PagePool::erase(Range range) {
  by_length_.erase(range);
  by_address_.erase(range.second);
  spare_bytes_ -= range.first;
}

}  // namespace headrace::detail
