#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <utility>

namespace headrace::detail {

class Budget;

/// What memory is for. `scratch` is a worker's and is soon given back; `stored` waits for someone
/// else, so it may not eat into the reserve that workers need in order to go on.
enum class Use { scratch, stored };

/// Bytes counted against a budget until this is destroyed. The budget must outlive it.
class Lease {
 public:
  Lease() = default;
  Lease(Lease&& other) noexcept { swap(other); }
  Lease& operator=(Lease other) noexcept {
    swap(other);
    return *this;
  }
  ~Lease();

  std::size_t bytes() const { return bytes_; }

 private:
  friend class Budget;
  Lease(Budget& budget, std::size_t bytes, Use use) : budget_(&budget), bytes_(bytes), use_(use) {}

  void swap(Lease& other) noexcept {
    std::swap(budget_, other.budget_);
    std::swap(bytes_, other.bytes_);
    std::swap(use_, other.use_);
  }

  Budget* budget_ = nullptr;
  std::size_t bytes_ = 0;
  Use use_ = Use::scratch;
};

/// Thrown when an example cannot have memory now. Its work is dropped and tried again later, so no
/// thread ever waits while it holds memory. It never leaves the loader.
struct OutOfBudget {
  std::size_t bytes;
  Use use;
};

/// Counts bytes against a limit. It never blocks, and any thread may use it.
class Budget {
 public:
  explicit Budget(std::size_t limit) : Budget(limit, limit) {}
  Budget(std::size_t limit, std::size_t ceiling)
      : first_limit_(limit), ceiling_(ceiling), limit_(limit) {}

  std::size_t limit() const { return limit_; }

  /// The most that the limit may be raised to.
  std::size_t ceiling() const { return ceiling_; }

  /// Raises the limit to `bytes`, or as near as it may. For one thread at a time.
  void raise_limit(std::size_t bytes);
  bool has_grown() const { return limit_ > first_limit_; }

  std::size_t used() const { return used_; }
  std::size_t peak() const { return peak_; }

  /// The most that could be taken for `use` at this moment.
  std::size_t available(Use use) const;

  std::optional<Lease> try_take(std::size_t bytes, Use use);

  /// Takes the bytes if they fit the limit, even if they eat into the reserve.
  std::optional<Lease> try_take_past_reserve(std::size_t bytes, Use use);

  /// Throws `OutOfBudget` where `try_take` gives nothing.
  Lease take(std::size_t bytes, Use use);

  /// Takes the bytes even if that passes the limit.
  Lease force(std::size_t bytes, Use use);

  /// Sets how much of the limit only scratch may use.
  void set_reserve(std::size_t bytes);
  std::size_t reserve() const { return reserve_; }

  /// Makes `take` always succeed, for an example that runs alone.
  void lift_limit();

  /// Undoes `lift_limit`, and says whether the limit was passed in between.
  bool restore_limit();

 private:
  friend class Lease;
  Lease record(std::size_t bytes, Use use, std::size_t total);
  void give_back(std::size_t bytes, Use use);

  const std::size_t first_limit_;
  const std::size_t ceiling_;
  std::atomic<std::size_t> limit_;
  std::atomic<std::size_t> reserve_ = 0;
  std::atomic<std::size_t> used_ = 0;
  std::atomic<std::size_t> stored_ = 0;
  std::atomic<std::size_t> peak_ = 0;
  std::atomic<bool> lifted_ = false;
  std::atomic<bool> passed_ = false;
};

}  // namespace headrace::detail
