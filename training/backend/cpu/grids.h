#pragma once

#include "training/backend/cpu/kernels.h"
#include "training/backend/cpu/memory.h"
#include "training/backend/cpu/phase_clock.h"
#include "training/backend/cpu/tasks.h"

namespace headrace::detail {

/// Cuts the operations on grids into tasks. Each task sums its own share of a parameter's gradient,
/// and the shares are then added in order. The cuts depend only on the sizes, so the bits do not
/// depend on the threads.
class CpuGrids final : public GridOperations {
 public:
  /// All three must outlive it.
  CpuGrids(const Kernels& kernels, TaskRunner& tasks, PhaseClock& clock)
      : kernels_(kernels), tasks_(tasks), clock_(clock) {}

  void cut_patches(const PatchCut& cut, ConstMatrix images, Matrix output) override;
  void axis_mlp(const AxisMlp& mlp, ConstMatrix input, float* output) override;
  void axis_mlp_gradients(const AxisMlp& mlp, ConstMatrix input, const float* from,
                          const AxisMlpGradients& to) override;
  void layer_norm(const LayerNorm& norm, ConstMatrix input, float* output) override;
  void layer_norm_gradients(const LayerNorm& norm, ConstMatrix input, const float* from,
                            const NormGradients& to) override;
  void batch_norm(const BatchNorm& norm, ConstMatrix input, float* output) override;
  void batch_norm_gradients(const BatchNorm& norm, ConstMatrix input, const float* from,
                            const BatchNormGradients& to) override;
  void mean_pool(std::size_t patches, const float* input, Matrix output) override;
  void mean_pool_gradients(std::size_t patches, ConstMatrix from, GradientPlace to) override;

 private:
  /// Calls `kernel(task, its number)` for stripes of `panels_in_task` panels.
  template <typename Kernel>
  void run_panels(const AxisMlp& mlp, const AxisMlpLayout& layout, ConstMatrix input,
                  std::size_t panels_in_task, const Kernel& kernel);

  /// Both are untimed. `output` and `addend` may be null, as for the kernels.
  void normalize(const LayerNorm& norm, ConstMatrix input, float* output);
  void carry_through_norm(const LayerNorm& norm, ConstMatrix input, const float* from,
                          const float* addend, const NormGradients& to);

  /// Adds all `count` shares, which lie end to end, to the first.
  void add_shares(float* shares, std::size_t count, std::size_t size);

  const Kernels& kernels_;
  TaskRunner& tasks_;
  PhaseClock& clock_;
  GrowingArray<float> scratch_;
  GrowingArray<float> shares_;
  GrowingArray<float> norm_output_gradient_;
};

}  // namespace headrace::detail
