#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <vector>

#include "src/base/core/elements.h"

namespace headrace::detail {

/// Memory up to a cap, handed out in pieces that are never given back. Any threads may use it.
class Slabs {
 public:
  /// The readable bytes that follow any piece, at least. They may be other pieces'.
  static constexpr std::size_t padding = 2048;

  /// A piece's size is rounded up to a multiple of this.
  static constexpr std::size_t unit = 16;

  explicit Slabs(std::size_t capacity) : capacity_(capacity) {}

  std::size_t capacity() const { return capacity_; }

  /// What has been taken from the system.
  std::size_t bytes() const { return bytes_; }

  /// Whether several pieces in a row were refused, so that no more are worth preparing.
  bool is_full() const { return is_full_.load(std::memory_order_relaxed); }

  /// A piece that is uninitialised, and aligned for any element; null if there is no room.
  std::byte* allocate(std::size_t bytes);

 private:
  std::byte* add_slab(std::size_t bytes);

  const std::size_t capacity_;
  std::atomic<std::size_t> bytes_ = 0;
  std::atomic<bool> is_full_ = false;
  std::mutex mutex_;
  std::vector<AlignedBytes> slabs_;
  std::byte* next_ = nullptr;
  std::size_t left_ = 0;
  int refusals_ = 0;
};

}  // namespace headrace::detail
