#pragma once

#include "training/backend/cuda/products.h"

namespace headrace::detail::gpu {

/// Computes an `AxisMlp` and its gradients from cuBLAS's products, and layer norms alone too. It
/// keeps the hidden sums and then their activations, and works the norm's output out again for the
/// gradients.
class AxisMlps {
 public:
  /// Both must outlive it.
  AxisMlps(const WorkQueue& queue, const Products& products) : queue_(queue), products_(products) {}

  void forward(const AxisMlp& mlp, ConstMatrix input, float* output);
  void backward(const AxisMlp& mlp, ConstMatrix input, const float* from,
                const AxisMlpGradients& to);

  /// The input's gradient gets `addend` too, unless that is null.
  void carry_through_norm(const LayerNorm& norm, ConstMatrix input, const float* from,
                          const float* addend, const NormGradients& to) const;

 private:
  /// The input, or its norm.
  const float* first_input(const AxisMlp& mlp, ConstMatrix input);

  /// `view` is that of the result.
  void multiply(ConstMatrix weight, const float* input, const AxisView& view,
                GradientPlace to) const;

  /// `view` is that of the layer's output.
  void to_parameters(const LineLayer& layer, const float* input, const AxisView& view,
                     const float* from, const LineLayerGradients& to);

  const WorkQueue& queue_;
  const Products& products_;
  /// The norm's output, and later its gradient.
  Scratch<float> normalized_;
  Scratch<float> hidden_gradient_;
  /// A weight's gradient from each group.
  Scratch<float> shares_;
};

}  // namespace headrace::detail::gpu
