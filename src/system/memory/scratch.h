#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "src/base/core/elements.h"
#include "src/system/memory/budget.h"

namespace headrace::detail {

/// One example's working memory, counted against a budget. After a few examples it is a single
/// block that is used again and again, so the next one allocates nothing. For one thread at a time.
class Scratch {
 public:
  Scratch(Budget& budget, Use use) : budget_(&budget), use_(use) {}

  /// Uninitialised and aligned memory, valid until `reset`. May throw `OutOfBudget`.
  template <typename T>
  std::span<T> allocate(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    return {reinterpret_cast<T*>(allocate_bytes(count * sizeof(T))), count};
  }

  /// A copy that is valid until `reset`. May throw `OutOfBudget`.
  template <typename T>
  const T& keep(const T& value) {
    return *std::construct_at(allocate<T>(1).data(), value);
  }

  /// Counts memory that someone else allocates, until `reset`. May throw `OutOfBudget`.
  void charge(std::size_t bytes);

  /// For a reader that gets all of an example's sources at once: keeps them until `reset`.
  std::shared_ptr<const void>& kept() { return kept_; }

  /// The bytes allocated and charged since `reset`.
  std::size_t used() const { return allocated_ + charged_; }

  /// The bytes kept for the next example.
  std::size_t capacity() const { return main_.lease.bytes(); }

  /// Ends one example.
  void reset();

  /// Ends one example and keeps nothing for the next.
  void release();

 private:
  struct Block {
    Lease lease;
    AlignedBytes memory;
  };

  std::byte* allocate_bytes(std::size_t bytes);
  void grow_main();

  Budget* budget_;
  Use use_;
  Block main_;
  std::size_t main_used_ = 0;
  std::size_t wanted_ = 0;
  /// What did not fit in `main_`, and the charges.
  std::vector<Block> extras_;
  std::size_t allocated_ = 0;
  std::size_t charged_ = 0;
  std::shared_ptr<const void> kept_;
};

}  // namespace headrace::detail
