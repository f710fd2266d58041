#pragma once

#include <vector>

#include "headrace/profile.h"
#include "src/plan/costs.h"

namespace headrace::detail {

/// Every batch so far, in constant memory: when it is full, neighbours merge in pairs. Not
/// thread-safe.
class Timeline {
 public:
  static constexpr std::size_t most_entries = 1024;

  struct Entry {
    /// Without its slowest example, which has no name yet.
    BatchProfile batch;
    TimedExample slowest;

    static Entry of(const BatchSample& sample, std::uint64_t number);
  };

  void add(const Entry& batch);
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
  std::uint64_t batches_per_entry_ = 1;
};

}  // namespace headrace::detail
