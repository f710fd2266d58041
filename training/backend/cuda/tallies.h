#pragma once

#include <memory>
#include <vector>

#include "training/backend/backend.h"
#include "training/backend/cuda/work_queue.h"

namespace headrace::detail::gpu {

/// Computes losses, and learns their sums without waiting: the GPU writes each to pinned memory,
/// and an event says when it has.
class Tallies {
 public:
  /// `queue` must outlive it.
  explicit Tallies(const WorkQueue& queue);

  /// As `Backend::loss` and `Backend::take_tally`.
  void add(Loss loss, ConstMatrix outputs, const SourceView& targets, float scale, Matrix gradient);
  Tally take();

  /// On the GPU. It is set from a loss that is not finite until `take` has returned that loss.
  const int* is_halted() const { return is_halted_.get(); }

 private:
  struct Slot {
    std::shared_ptr<Tally> sums;
    Event written;
    bool counts = true;
  };

  void add_spare_slots();
  void collect();

  const WorkQueue& queue_;
  std::shared_ptr<int> is_halted_;
  Scratch<ExampleLoss> example_losses_;
  std::vector<Slot> spare_;
  /// The oldest first.
  std::vector<Slot> pending_;
  Tally collected_;
};

}  // namespace headrace::detail::gpu
