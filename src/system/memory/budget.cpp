#include "src/system/memory/budget.h"

#include <algorithm>

namespace headrace::detail {
namespace {

std::size_t remaining(std::size_t limit, std::size_t taken) {
  return limit - std::min(limit, taken);
}

}  // namespace

Lease::~Lease() {
  if (budget_ != nullptr) budget_->give_back(bytes_, use_);
}

std::size_t Budget::available(Use use) const {
  const std::size_t free = remaining(limit_, used_);
  return use == Use::scratch ? free : std::min(free, remaining(limit_, stored_ + reserve_));
}

std::optional<Lease> Budget::try_take(std::size_t bytes, Use use) {
  // A race may dent the reserve, which only guides. The limit is kept exactly.
  if (bytes > available(use)) return std::nullopt;
  return try_take_past_reserve(bytes, use);
}

std::optional<Lease> Budget::try_take_past_reserve(std::size_t bytes, Use use) {
  std::size_t used = used_;
  do {
    if (bytes > remaining(limit_, used)) return std::nullopt;
  } while (!used_.compare_exchange_weak(used, used + bytes));
  return record(bytes, use, used + bytes);
}

Lease Budget::take(std::size_t bytes, Use use) {
  if (lifted_) return force(bytes, use);
  if (auto lease = try_take(bytes, use)) return std::move(*lease);
  throw OutOfBudget{bytes, use};
}

Lease Budget::force(std::size_t bytes, Use use) {
  const std::size_t total = used_ += bytes;
  if (total > limit_) passed_ = true;
  return record(bytes, use, total);
}

void Budget::raise_limit(std::size_t bytes) {
  bytes = std::min(bytes, ceiling_);
  if (bytes > limit_) limit_ = bytes;
}

void Budget::set_reserve(std::size_t bytes) {
  // Writing the same value would still take the cache line from every other core.
  if (bytes != reserve_) reserve_ = bytes;
}

void Budget::lift_limit() {
  passed_ = false;
  lifted_ = true;
}

bool Budget::restore_limit() {
  lifted_ = false;
  return passed_;
}

Lease Budget::record(std::size_t bytes, Use use, std::size_t total) {
  if (use == Use::stored) stored_ += bytes;
  std::size_t peak = peak_;
  while (total > peak && !peak_.compare_exchange_weak(peak, total)) {
  }
  return {*this, bytes, use};
}

void Budget::give_back(std::size_t bytes, Use use) {
  if (use == Use::stored) stored_ -= bytes;
  used_ -= bytes;
}

}  // namespace headrace::detail
