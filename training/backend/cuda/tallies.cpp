#include "training/backend/cuda/tallies.h"

#include <cmath>
#include <utility>

namespace headrace::detail::gpu {

Tallies::Tallies(const WorkQueue& queue)
    : queue_(queue), is_halted_(queue.context().allocate<int>(1)) {
  queue_.zero(is_halted_.get(), sizeof(int));
}

void Tallies::add(Loss loss, ConstMatrix outputs, const SourceView& targets, float scale,
                  Matrix gradient) {
  collect();
  if (spare_.empty()) add_spare_slots();
  const std::size_t examples = outputs.columns;
  ExampleLoss* results = example_losses_.at_least(queue_.context(), examples);
  const BatchLossTerms batch{.first = {.outputs = outputs,
                                       .gradient = gradient,
                                       .scale = scale,
                                       .targets = targets.values.data(),
                                       .target_count = targets.values.size() / examples},
                             .labels = targets.ids.empty() ? nullptr : targets.ids.data()};
  if (loss == Loss::cross_entropy && outputs.rows >= warp_size) {
    queue_.launch(ManyClassesKernel{batch, results});
  } else {
    queue_.launch(LossKernel{loss, batch, results});
  }
  const Slot& slot = spare_.back();
  queue_.launch(TallyKernel{results, examples, slot.sums.get(), is_halted_.get()});
  queue_.record(slot.written);
  pending_.push_back({slot.sums, slot.written});
  spare_.pop_back();
}

Tally Tallies::take() {
  collect();
  if (!std::isfinite(collected_.loss)) {
    // The steps queued since have been halted too, and the caller raises one error for them all.
    for (Slot& slot : pending_) slot.counts = false;
    queue_.zero(is_halted_.get(), sizeof(int));
  }
  return std::exchange(collected_, {});
}

void Tallies::add_spare_slots() {
  constexpr std::size_t count = 32;
  const std::shared_ptr<Tally> all = queue_.context().allocate_pinned<Tally>(count);
  for (std::size_t place = 0; place < count; ++place) {
    spare_.push_back({{all, all.get() + place}, queue_.context().make_event(ordering_event)});
  }
}

void Tallies::collect() {
  while (!pending_.empty() && queue_.context().has_happened(pending_.front().written)) {
    if (pending_.front().counts) collected_ += *pending_.front().sums;
    spare_.push_back(std::move(pending_.front()));
    pending_.erase(pending_.begin());
  }
}

}  // namespace headrace::detail::gpu
