#pragma once

#include <cstddef>
#include <vector>

#include "training/execution/distributed/rank_group.h"
#include "training/model/network.h"

namespace headrace::detail {

/// Sums the dense gradients over the ranks. They lie end to end in the host's memory, in the order
/// of the backward pass, and each bucket of them sets out as soon as it is full.
class GradientBuckets {
 public:
  /// Both must outlive it.
  GradientBuckets(Network& network, RankGroup& ranks);

  /// Takes a gradient that is complete, unless it is a table's.
  void add(Parameter& parameter);

  /// Ends each step, also one that failed: sends zeros for all that was not added, and waits.
  void finish();

  /// Follows `finish`: makes the sums the parameters' gradients.
  void hand_back();

 private:
  struct Slot {
    Parameter* parameter = nullptr;
    std::size_t begin = 0;
    std::size_t size = 0;
    bool is_filled = false;
  };

  std::span<float> values_in(const Slot& slot) { return {&values_[slot.begin], slot.size}; }
  void send_full_buckets();

  RankGroup& ranks_;
  std::vector<Slot> slots_;
  std::vector<float> values_;
  /// The slots at the front that are all filled, and the values that have set out.
  std::size_t filled_ = 0;
  std::size_t sent_ = 0;
};

}  // namespace headrace::detail
