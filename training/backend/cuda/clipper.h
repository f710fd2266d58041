#pragma once

#include <memory>
#include <span>

#include "training/backend/cuda/work_queue.h"

namespace headrace::detail::gpu {

/// Measures and scales gradients. Their norm stays on the GPU unless it is asked for.
class Clipper {
 public:
  using Gradients = std::span<const std::span<float>>;

  /// `queue` must outlive it.
  explicit Clipper(const WorkQueue& queue)
      : queue_(queue),
        norm_(queue.context().allocate<GradientNorm>(1)),
        norm_on_host_(queue.context().allocate_pinned<GradientNorm>(1)) {}

  /// As the members of `Backend`.
  void clip(Gradients gradients, double max_norm);
  double sum_of_squares(Gradients gradients);
  void scale(Gradients gradients, float factor) const;

 private:
  void measure(Gradients gradients, double max_norm);

  const WorkQueue& queue_;
  std::shared_ptr<GradientNorm> norm_;
  std::shared_ptr<GradientNorm> norm_on_host_;
  Scratch<double> block_sums_;
};

}  // namespace headrace::detail::gpu
