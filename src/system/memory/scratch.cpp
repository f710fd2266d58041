#include "src/system/memory/scratch.h"

#include <algorithm>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace headrace::detail {
namespace {

// With these, AddressSanitizer sees an overrun inside a block as it would between allocations.
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t red_zone = 16;
void forbid(const std::byte* memory, std::size_t bytes) {
  ASAN_POISON_MEMORY_REGION(memory, bytes);
}
void permit(const std::byte* memory, std::size_t bytes) {
  ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
}
#else
constexpr std::size_t red_zone = 0;
void forbid(const std::byte* /*memory*/, std::size_t /*bytes*/) {}
void permit(const std::byte* /*memory*/, std::size_t /*bytes*/) {}
#endif

}  // namespace

std::byte* Scratch::allocate_bytes(std::size_t bytes) {
  if (allocated_ == 0 && wanted_ > capacity()) grow_main();
  const std::size_t padded = (bytes + red_zone + alignment - 1) / alignment * alignment;
  std::byte* memory = nullptr;
  if (padded <= capacity() - main_used_) {
    memory = main_.memory.get() + main_used_;
    main_used_ += padded;
    permit(memory, bytes);
  } else {
    Lease lease = budget_->take(padded, use_);
    extras_.push_back({std::move(lease), allocate_aligned(bytes)});
    memory = extras_.back().memory.get();
  }
  allocated_ += padded;
  return memory;
}

void Scratch::grow_main() {
  main_ = {};
  if (auto lease = budget_->try_take(wanted_, use_)) {
    main_ = {std::move(*lease), allocate_aligned(wanted_)};
    forbid(main_.memory.get(), wanted_);
  }
  wanted_ = 0;
}

void Scratch::charge(std::size_t bytes) {
  extras_.push_back({budget_->take(bytes, use_), nullptr});
  charged_ += bytes;
}

void Scratch::reset() {
  forbid(main_.memory.get(), main_used_);
  wanted_ = std::max(wanted_, allocated_);
  extras_.clear();
  kept_.reset();
  main_used_ = allocated_ = charged_ = 0;
}

void Scratch::release() {
  reset();
  main_ = {};
  wanted_ = 0;
}

}  // namespace headrace::detail
