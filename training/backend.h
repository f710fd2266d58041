#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "training/matrix.h"
#include "training/optimizers/registry.h"

namespace headrace::detail {

/// Floats in a back end's memory; they must be released before the back end is.
using Buffer = std::shared_ptr<float>;

enum class Activation { none, relu };

/// Weights and what the optimizer keeps for them, all in one layout; unused states are null.
struct Trainable {
  float* weights = nullptr;
  std::array<float*, most_states> states{};
};

/// A batch in the host's memory: the features of each example in turn, and valid class numbers.
struct HostBatch {
  std::span<const float> features{};
  std::span<const std::int64_t> labels{};
};

/// A batch in a back end's memory.
struct DeviceBatch {
  ConstMatrix features{};
  const std::int64_t* labels = nullptr;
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

/// One device's memory and arithmetic. Operations take effect in the order of the calls, but may
/// return before they have: only `download` and `wait` wait. One thread at a time may call.
///
/// Activations and their gradients have a row for each feature and a column for each example;
/// weights have a row for each output. All but a batch's features are row-major, without gaps.
class Backend {
 public:
  virtual ~Backend() = default;

  /// As `--device` spells it.
  virtual std::string device() const = 0;

  /// Zeros.
  virtual Buffer allocate(std::size_t count) = 0;
  virtual void upload(std::span<const float> from, float* to) = 0;
  virtual void download(const float* from, std::span<float> to) = 0;
  virtual void wait() = 0;

  /// The result serves until the next call. It may point into `batch`, which must therefore live
  /// until the last operation on it has been called.
  virtual DeviceBatch load(const HostBatch& batch) = 0;

  /// output = activation(weight * input + bias).
  virtual void dense(ConstMatrix weight, const float* bias, ConstMatrix input,
                     Activation activation, Matrix output) = 0;

  /// Carries a gradient back through a dense layer, and through the `activation` that gave its
  /// `input`.
  virtual void dense_input_gradient(ConstMatrix weight, ConstMatrix output_gradient,
                                    ConstMatrix input, Activation activation,
                                    Matrix input_gradient) = 0;

  virtual void dense_parameter_gradients(ConstMatrix output_gradient, ConstMatrix input,
                                         Matrix weight_gradient, float* bias_gradient) = 0;

  /// `dense_parameter_gradients` and then `update` of both, without the need to store a gradient.
  virtual void dense_update(ConstMatrix output_gradient, ConstMatrix input, const UpdateRule& rule,
                            const Trainable& weight, const Trainable& bias) = 0;

  virtual void update(const UpdateRule& rule, const float* gradient, std::size_t count,
                      const Trainable& trainable) = 0;

  /// Adds the examples to the tally, and writes the gradient of `scale` times their summed loss.
  virtual void softmax_cross_entropy(ConstMatrix logits, const std::int64_t* labels, float scale,
                                     Matrix gradient) = 0;

  /// What the operations that have finished have added to the tally since the last call.
  virtual Tally take_tally() = 0;

  /// The same for their times.
  virtual PhaseSeconds take_seconds() = 0;
};

}  // namespace headrace::detail
