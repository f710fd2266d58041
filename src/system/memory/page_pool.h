#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "src/base/core/elements.h"
#include "src/system/memory/budget.h"

namespace headrace::detail {

/// Fresh pages from the kernel, huge where they can be. Throws `std::bad_alloc`.
std::byte* map_pages(std::size_t bytes);
void unmap_pages(std::byte* memory, std::size_t bytes);

/// The large blocks of a loader's threads. malloc would keep what each thread frees in that
/// thread's arena, so the process would hold the sum of their peaks. Here freed pages serve any
/// thread without a fault, and go back to the kernel once the budget has no room for them. Any
/// threads may use it.
class PagePool final : public LargeAllocator {
 public:
  /// `budget` must last until `close`, and while anything is allocated. Whoever takes a block
  /// counts it there.
  explicit PagePool(const Budget& budget);
  ~PagePool() override { close(); }

  std::byte* allocate(std::size_t bytes) override;
  void deallocate(std::byte* memory, std::size_t bytes) noexcept override;

  std::size_t spare_bytes() const { return spare_bytes_; }

  /// Keeps only the spare pages that fit in what the budget has left beside `other_spare_bytes`.
  void trim(std::size_t other_spare_bytes);

  /// From now on it keeps no spare pages.
  void close();

 private:
  using Range = std::pair<std::size_t, std::byte*>;

  /// In the child of a fork, which may still drop a batch. There the lock may be taken for good.
  bool is_inherited() const;

  /// Null if no spare range is long enough.
  std::byte* reuse(std::size_t bytes);
  bool keep(std::byte* memory, std::size_t bytes);
  void trim_to(std::size_t bytes);
  std::size_t room() const;
  void insert(Range range);
  void erase(Range range);

  const Budget& budget_;
  const int forks_before_;
  std::atomic<std::size_t> other_spare_bytes_ = 0;
  std::atomic<std::size_t> spare_bytes_ = 0;
  std::mutex mutex_;
  bool is_closed_ = false;
  /// The spare ranges, twice. No two are neighbours.
  std::set<Range> by_length_;
  std::map<std::byte*, std::size_t> by_address_;
};

}  // namespace headrace::detail
