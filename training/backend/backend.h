#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "headrace/layers.h"
#include "headrace/loss.h"
#include "training/backend/batch_view.h"
#include "training/math/activations.h"
#include "training/math/batch_norm.h"
#include "training/math/dropout.h"
#include "training/math/grids.h"
#include "training/math/matrix.h"
#include "training/math/optimizers/registry.h"

namespace headrace::detail {

class BatchMemory;

/// Floats in a back end's memory; they must be released before the back end is.
using Buffer = std::shared_ptr<float>;

/// Weights and what the optimizer keeps for them, all in one layout; unused states are null.
struct Trainable {
  float* weights = nullptr;
  std::array<float*, most_states> states{};
  /// From one row to the next, if a table's arrays are interleaved; otherwise 0.
  std::size_t row_stride = 0;
};

/// Makes a layer's sums its output: activation(sum + the row's bias).
struct Ending {
  /// May be null.
  const float* bias = nullptr;
  Activation activation = Activation::none;
  /// Gets the activation's arguments, if `slope_needs_sums`.
  float* sums = nullptr;
};

/// An activation to carry a gradient back through; `saved` is as `slope_needs_sums` says.
struct Slope {
  Activation activation = Activation::none;
  const float* saved = nullptr;
};

/// The gradient of some rows of a table: `width` values for each of `count` row numbers.
struct RowGradient {
  /// Pads the row numbers after a merge, so that the host need not learn how many are left.
  static constexpr std::int64_t no_row = -1;

  std::int64_t* rows = nullptr;
  float* values = nullptr;
  std::size_t count = 0;
  std::size_t width = 0;
};

/// Sums over examples.
struct Tally {
  double loss = 0;
  std::size_t correct = 0;
  std::size_t examples = 0;

  Tally& operator+=(const Tally& more) {
    loss += more.loss;
    correct += more.correct;
    examples += more.examples;
    return *this;
  }
};

enum class Phase { forward, backward, optimizer };
inline constexpr std::array<std::string_view, 3> phase_names = {"forward", "backward", "optimizer"};
using PhaseSeconds = std::array<double, phase_names.size()>;

/// The part of a back end that works on grids of patches and channels, under the same rules. Each
/// `..._gradients` follows its forward operation, with the same description and input.
class GridOperations {
 public:
  virtual ~GridOperations() = default;

  /// `images` is column-major, as a batch's features are.
  virtual void cut_patches(const PatchCut& cut, ConstMatrix images, Matrix output) = 0;

  virtual void axis_mlp(const AxisMlp& mlp, ConstMatrix input, float* output) = 0;
  virtual void axis_mlp_gradients(const AxisMlp& mlp, ConstMatrix input, const float* from,
                                  const AxisMlpGradients& to) = 0;

  virtual void layer_norm(const LayerNorm& norm, ConstMatrix input, float* output) = 0;
  virtual void layer_norm_gradients(const LayerNorm& norm, ConstMatrix input, const float* from,
                                    const NormGradients& to) = 0;

  virtual void batch_norm(const BatchNorm& norm, ConstMatrix input, float* output) = 0;
  virtual void batch_norm_gradients(const BatchNorm& norm, ConstMatrix input, const float* from,
                                    const BatchNormGradients& to) = 0;

  /// Each channel's mean over the patches.
  virtual void mean_pool(std::size_t patches, const float* input, Matrix output) = 0;
  virtual void mean_pool_gradients(std::size_t patches, ConstMatrix from, GradientPlace to) = 0;
};

/// One device's memory and arithmetic. Operations take effect in the order of the calls, but may
/// return before they have: only downloads, `sum_of_squares` and `wait` wait. One thread at a time
/// may call, which need not always be the same.
///
/// Activations and their gradients have a row for each feature and a column for each example;
/// weights have a row for each output, and tables one for each id. All but a batch's features and
/// interleaved tables are row-major, without gaps.
class Backend {
 public:
  virtual ~Backend() = default;

  /// As `--device` spells it.
  virtual std::string device() const = 0;

  /// Zeros.
  template <typename Element = float>
  std::shared_ptr<Element> allocate(std::size_t count) {
    return std::static_pointer_cast<Element>(allocate_elements(count, sizeof(Element)));
  }

  /// From the host's memory, which may be reused as soon as the call returns.
  virtual void upload_bytes(const void* from, std::size_t count, void* to) = 0;
  virtual void download_bytes(const void* from, std::size_t count, void* to) = 0;

  void upload(std::span<const float> from, float* to) {
    upload_bytes(from.data(), from.size_bytes(), to);
  }

  void download(const float* from, std::span<float> to) {
    download_bytes(from, to.size_bytes(), to.data());
  }

  virtual void copy_bytes(const void* from, std::size_t count, void* to) = 0;
  virtual void fill(float value, std::span<float> to) = 0;
  virtual void wait() = 0;

  /// Makes views of the host's memory ones of the back end's, which serve until the next call. They
  /// may stay as they are, so the batch must live until the last operation on it has been called.
  /// A source that comes as bytes gets its `values`.
  virtual void load(std::span<BatchView> parts) = 0;

  /// Whether features had better come as bytes and a table than as floats.
  virtual bool prefers_bytes() const = 0;

  /// Where batches had better be made; null if anywhere will do. `load` may go on reading such a
  /// batch after it has returned, and keeps its memory for that long.
  virtual std::shared_ptr<BatchMemory> batch_memory() const { return nullptr; }

  /// The most floats that a sparse table's row and its states may take, to be kept side by side.
  /// `embed` and `update_rows` then meet rows with gaps.
  virtual std::size_t widest_interleaved_row() const { return 0; }

  virtual GridOperations& grids() = 0;

  /// output = ending(weight * input).
  virtual void dense(ConstMatrix weight, ConstMatrix input, const Ending& ending,
                     Matrix output) = 0;

  /// Pools the table's rows for each example's ids, times their weights if there are any.
  virtual void embed(ConstMatrix table, const SourceView& ids, Pooling pooling, Matrix output) = 0;

  /// values = ending(values).
  virtual void finish(const Ending& ending, Matrix values) = 0;

  virtual void copy(Phase phase, ConstMatrix from, Write write, Matrix to) = 0;

  /// Serves both directions.
  virtual void dropout(Phase phase, const DropoutMask& mask, ConstMatrix from, Write write,
                       Matrix to) = 0;

  /// Adds the examples to the tally, and writes the gradient of `scale` times their summed loss.
  virtual void loss(Loss loss, ConstMatrix outputs, const SourceView& targets, float scale,
                    Matrix gradient) = 0;

  virtual void activation_gradient(const Slope& slope, Matrix gradient) = 0;

  /// Carries a gradient back through a dense layer, and through the activation that gave its input.
  /// A result that is added has no `slope`.
  virtual void dense_input_gradient(ConstMatrix weight, ConstMatrix output_gradient,
                                    const Slope& slope, Write write, Matrix input_gradient) = 0;

  virtual void dense_weight_gradient(ConstMatrix output_gradient, ConstMatrix input, Write write,
                                     Matrix weight_gradient) = 0;

  /// `dense_weight_gradient` and then `update`, without the need to store the gradient.
  virtual void dense_update(ConstMatrix output_gradient, ConstMatrix input, const UpdateRule& rule,
                            const Trainable& weight) = 0;

  virtual void bias_gradient(ConstMatrix output_gradient, Write write, float* gradient) = 0;

  /// Writes a row of `gradient` for each id, in their order.
  virtual void embedding_gradient(ConstMatrix output_gradient, const SourceView& ids,
                                  Pooling pooling, const RowGradient& gradient) = 0;

  /// Sums the repeats of each row, in their order. The distinct rows come first, and then `no_row`
  /// with zeros.
  virtual void merge_rows(const RowGradient& gradient) = 0;

  /// Copies merged rows to their places in a whole table's gradient.
  virtual void scatter_rows(const RowGradient& gradient, float* table) = 0;

  /// Scales all the gradients alike, if need be, until their joint L2 norm is `max_norm`.
  virtual void clip(std::span<const std::span<float>> gradients, double max_norm) = 0;

  /// The two halves of `clip`, for gradients that lie on several devices. The first one waits.
  virtual double sum_of_squares(std::span<const std::span<float>> gradients) = 0;
  virtual void scale(std::span<const std::span<float>> gradients, float factor) = 0;

  virtual void update(const UpdateRule& rule, const float* gradient, std::size_t count,
                      const Trainable& trainable) = 0;

  /// Updates merged rows, and reads and writes no others.
  virtual void update_rows(const UpdateRule& rule, const RowGradient& gradient,
                           const Trainable& table) = 0;

  /// `embedding_gradient`, `merge_rows` and `update_rows`, without the need to store the gradient,
  /// for which there is `room`.
  virtual void embedding_update(ConstMatrix output_gradient, const SourceView& ids, Pooling pooling,
                                const RowGradient& room, const UpdateRule& rule,
                                const Trainable& table) {
    embedding_gradient(output_gradient, ids, pooling, room);
    merge_rows(room);
    update_rows(rule, room, table);
  }

  /// What the operations that have finished have added to the tally since the last call.
  virtual Tally take_tally() = 0;

  /// The same for their times, which are kept only between `keep_times(true)` and `(false)`.
  virtual PhaseSeconds take_seconds() = 0;
  virtual void keep_times(bool wanted) = 0;

 private:
  virtual std::shared_ptr<void> allocate_elements(std::size_t count, std::size_t size) = 0;
};

}  // namespace headrace::detail
