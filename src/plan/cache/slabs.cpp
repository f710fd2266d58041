#include "src/plan/cache/slabs.h"

#include <algorithm>
#include <new>
#include <utility>

#include "headrace/literals.h"
#include "src/system/memory/huge_pages.h"

namespace headrace::detail {
namespace {

/// The cache is full after this many refusals in a row. One alone may be a giant among pieces that
/// still fit.
constexpr int most_refusals = 8;

}  // namespace

std::byte* Slabs::allocate(std::size_t bytes) {
  bytes = (bytes + unit - 1) / unit * unit;
  const std::lock_guard lock(mutex_);
  if (bytes > left_) {
    const std::size_t room = capacity_ - bytes_;
    // Slabs grow with the cache, so a small data set takes little. Whole numbers of pieces fill
    // a slab exactly where all pieces are alike.
    const std::size_t wanted = std::clamp<std::size_t>(bytes_ / 4, 1_MiB, 64_MiB);
    const std::size_t size = std::min(room, std::max(wanted / bytes, std::size_t{8}) * bytes);
    std::byte* slab = bytes <= room ? add_slab(size) : nullptr;
    if (slab == nullptr) {
      if (++refusals_ == most_refusals) is_full_ = true;
      return nullptr;
    }
    next_ = slab;
    left_ = size;
  }
  refusals_ = 0;
  left_ -= bytes;
  return std::exchange(next_, next_ + bytes);
}

std::byte* Slabs::add_slab(std::size_t bytes) {
  try {
    slabs_.push_back(allocate_aligned(bytes + padding));
  } catch (const std::bad_alloc&) {
    return nullptr;  // The loader can do without.
  }
  bytes_ += bytes;
  // Hits land anywhere in the cache, so with small pages each would miss the TLB several times.
  ask_for_huge_pages(slabs_.back().get(), bytes);
  return slabs_.back().get();
}

}  // namespace headrace::detail
