#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "training/backend/cuda/cuda_backend.h"
#include "training/backend/cuda/work_queue.h"

namespace headrace::detail::gpu {

/// Times the phases on the GPU, by an event at each change of phase. It never waits.
class PhaseEvents {
 public:
  /// `queue` must outlive it.
  PhaseEvents(const WorkQueue& queue, PhaseListener listener)
      : queue_(queue), listener_(std::move(listener)) {}

  void set_wanted(bool wanted) { is_wanted_ = wanted; }

  /// Puts the work that is queued from now on down to a phase, or to none.
  void enter(std::optional<Phase> phase);

  /// The times of the stretches that have ended since the last call.
  PhaseSeconds take();

 private:
  /// The start of a stretch, and the end of the one before.
  struct Mark {
    Event event;
    std::optional<Phase> phase;
    /// On the host's clock: first when it was queued, and then when the GPU reached it.
    double time;
  };

  void collect();

  const WorkQueue& queue_;
  PhaseListener listener_;
  bool is_wanted_ = false;
  std::optional<Phase> current_;
  /// The oldest first.
  std::vector<Mark> marks_;
  std::vector<Event> spare_;
  PhaseSeconds seconds_{};
};

}  // namespace headrace::detail::gpu
