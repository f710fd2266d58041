#include "src/profile/burst.h"

namespace headrace::detail {
namespace {

/// A batch that takes this many times less than a stall before it may have been made during that.
/// Those that take longer cannot halve the mean pace.
constexpr double stall_factor = 4;

/// So that one very long stall does not hide all that follows it.
constexpr std::uint64_t most_after_stall = 64;

}  // namespace

Burst::Burst(const BatchSample& first, std::uint64_t number, double pace)
    : batches_(number),
      is_cold_start_(first.is_cold_start),
      slowest_batch_(number),
      slowest_pace_(pace) {
  batches_.add(first, pace);
}

bool Burst::takes(const BatchSample& next, double pace, std::size_t workers) const {
  if (next.is_cold_start) return false;
  if (batches_.batches() < workers) return true;
  // Starting may take any time, so that wait says nothing of how many batches were made in it.
  if (is_cold_start_ || batches_.batches() >= most_after_stall) return false;
  return pace * stall_factor < slowest_pace_ && batches_.pace() + pace < 2 * slowest_pace_;
}

void Burst::add(const BatchSample& next, double pace) {
  if (pace > slowest_pace_) {
    slowest_batch_ = batches_.first_batch() + batches_.batches();
    slowest_pace_ = pace;
  }
  batches_.add(next, pace);
}

std::uint64_t Burst::start_of_change(bool is_slower) const {
  return is_slower || batches_.batches() == 1 ? slowest_batch_ : slowest_batch_ + 1;
}

}  // namespace headrace::detail
