#include "training/backend/cuda/phase_events.h"

#include <algorithm>

namespace headrace::detail::gpu {

void PhaseEvents::enter(std::optional<Phase> phase) {
  if (!is_wanted_ && !listener_) phase.reset();
  if (phase == current_) return;
  if (spare_.empty()) collect();
  if (spare_.empty()) spare_.push_back(queue_.context().make_event(cudaEventDefault));
  const double now = clock_seconds();
  queue_.record(spare_.back());
  marks_.push_back({spare_.back(), phase, now});
  spare_.pop_back();
  current_ = phase;
}

PhaseSeconds PhaseEvents::take() {
  enter(std::nullopt);
  collect();
  return std::exchange(seconds_, {});
}

void PhaseEvents::collect() {
  const Context& context = queue_.context();
  while (marks_.size() >= 2 && context.has_happened(marks_[1].event)) {
    Mark& begin = marks_[0];
    Mark& end = marks_[1];
    float milliseconds = 0;
    context.check(cudaEventElapsedTime(&milliseconds, begin.event.get(), end.event.get()),
                  "time its work");
    const double seconds = milliseconds / 1e3;
    // The GPU has a clock of its own, but it cannot have reached a mark before that was queued.
    end.time = std::max(end.time, begin.time + seconds);
    if (begin.phase) {
      seconds_[static_cast<std::size_t>(*begin.phase)] += seconds;
      if (listener_) listener_(*begin.phase, {end.time - seconds, end.time});
    }
    spare_.push_back(std::move(begin.event));
    marks_.erase(marks_.begin());
  }
}

}  // namespace headrace::detail::gpu
