#pragma once

// In these kernels each lane of a vector holds another example. So neither axis of a grid is
// special, no width needs padding, and a norm needs no sums across lanes.

#include <cstddef>

#include "training/backend/cpu/stripe.h"
#include "training/math/grids.h"

namespace headrace::detail {

/// The most values of an image that one call of `cut_patches` takes.
inline constexpr std::size_t values_to_cut = 512;

/// Every operation takes the examples in runs of this many, and numbers its work run by run. So a
/// thread tends to keep the same examples from layer to layer, and finds them in its own caches.
inline constexpr std::size_t example_run = 64;

/// Where the arrays of an `AxisMlp`'s task lie, in floats from the start of its memory.
///
/// A panel holds a few vectors of examples, from one line or from several, with a row for each of a
/// line's values. A task takes one panel at a time through all of the layers.
struct AxisMlpLayout {
  AxisMlpLayout(const AxisMlp& mlp, std::size_t examples, std::size_t lanes,
                std::size_t panel_width);

  std::size_t panels;
  /// The lengths of a line; `hidden` is 0 without that layer.
  std::size_t inputs;
  std::size_t hidden;
  std::size_t outputs;

  // A thread's panels, and one of them transposed.
  std::size_t input_panel = 0;
  std::size_t hidden_panel = 0;
  std::size_t output_panel = 0;
  std::size_t transposed_panel = 0;
  std::size_t scratch_size = 0;

  // A task's sums of gradients. The weights' rows are padded to whole vectors, and so is each bias.
  std::size_t padded_inputs;
  std::size_t padded_outputs;
  std::size_t first_weight = 0;
  std::size_t first_bias = 0;
  /// Only with a hidden layer. The weight is transposed, so that no hidden panel has to be.
  std::size_t second_weight = 0;
  std::size_t second_bias = 0;
  std::size_t sums_size = 0;
};

struct AxisMlpTask {
  const AxisMlp& mlp;
  const AxisMlpLayout& layout;
  ConstMatrix input;
  Stripe panels;
  /// Aligned for vectors.
  float* scratch;
};

/// The single-threaded loops on grids, for one instruction set.
struct GridKernels {
  std::size_t lanes = 0;

  void (*cut_patches)(const PatchCut& cut, const ConstMatrix& images, Stripe values,
                      const Matrix& output) = nullptr;

  /// `runs` counts each patch of each run of examples. Without an `output`, it only measures.
  void (*layer_norm)(const LayerNorm& norm, const ConstMatrix& input, Stripe runs,
                     float* output) = nullptr;

  /// The input's gradient gets `addend` too, unless that is null. `sums` gets the weight's gradient
  /// from these runs, and then the bias's.
  void (*layer_norm_gradients)(const LayerNorm& norm, const ConstMatrix& input, Stripe runs,
                               const float* from, const float* addend, GradientPlace to,
                               float* sums) = nullptr;

  /// Runs the block forwards, once its layer norm's statistics have been measured.
  void (*axis_mlp)(const AxisMlpTask& task, float* output) = nullptr;

  /// With a norm, `to` gets the gradient of the norm's output, and otherwise that of the input.
  void (*axis_mlp_gradients)(const AxisMlpTask& task, const float* from, GradientPlace to,
                             float* sums) = nullptr;
};

}  // namespace headrace::detail
