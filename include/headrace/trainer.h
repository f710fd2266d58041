#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/batch.h"
#include "headrace/evaluation.h"
#include "headrace/loader.h"
#include "headrace/loss.h"
#include "headrace/model.h"
#include "headrace/optimizers.h"
#include "headrace/ranks.h"
#include "headrace/schedules.h"
#include "headrace/schema.h"
#include "headrace/stages.h"
#include "headrace/table_transformers.h"

namespace headrace {

namespace detail {
struct Access;
class TrainingRun;
}  // namespace detail

/// Parameters that learn in a way of their own.
struct ParameterGroup {
  /// A parameter's name, or the start of some up to a dot: "wide" holds "wide.weight". A parameter
  /// goes to the longest name that fits it, and a group that fits none is a `UsageError`.
  std::string name{};
  /// Without an optimizer of its own, the group has the trainer's.
  std::optional<Optimizer> optimizer{};
  /// 0 freezes the parameters.
  double learning_rate_multiplier = 1;
};

struct TrainerOptions {
  Optimizer optimizer = Adam();
  /// Decides the initial weights and dropout's draws.
  std::uint64_t seed = 1;
  /// The most threads that compute, the caller's included; 0 means one for each core that the
  /// process may use, or this rank's share of them. It never changes a result.
  std::size_t threads = 0;
  /// Gets a span for each phase of each layer.
  std::optional<Trace> trace{};
  /// Without it, `cross_entropy` where the schema has classes, and otherwise `mse`.
  std::optional<Loss> loss{};
  std::vector<ParameterGroup> groups{};
  LearningRateSchedule learning_rate_schedule{};
  /// Scales a step's gradients down, if need be, until the L2 norm of them all is this.
  std::optional<double> max_gradient_norm{};
  /// "cpu", "cuda:K", or "auto" for the first GPU if there is one. `describe` shows the choice.
  std::string device = "cpu";
  /// If they name devices, those take the place of `device`.
  StageOptions stages{};
  /// With several, `train_epoch`, `step` and `evaluate` are joint calls, which treat the batches of
  /// all ranks as one and start from rank 0's weights and optimizer state. It excludes `stages`.
  Ranks ranks{};
  /// From 0 to 1: the part of each target that is spread evenly over the classes, as in PyTorch's
  /// `cross_entropy`. It needs one of the two cross-entropies, and does not change `evaluate`.
  double label_smoothing = 0;
  /// None, or one for each class in label order, as the `weight` of PyTorch's `cross_entropy`.
  /// `balanced_class_weights` works them out from the data. They do not change `evaluate`.
  std::vector<double> class_weights{};
  /// Lets a GPU's matrix products round their inputs to TF32.
  bool tf32 = false;
};

/// The weights that give each class the same part in the loss: examples / (classes * the class's
/// examples). A class without examples gets 1, and is not counted. It reads only the labels.
std::vector<double> balanced_class_weights(const Dataset& dataset);

/// The weights for the stream's whole data set, whatever its scheme, shard and pipeline. A stream
/// of a generator, a queue or a `Merge` is a `UsageError`.
std::vector<double> balanced_class_weights(const DataStream& stream);

/// How one parameter learns.
struct ParameterDescription {
  std::string name{};
  Shape shape{};
  /// As `to_string` prints it.
  std::string optimizer{};
  double learning_rate_multiplier = 1;
  /// Whether a step updates only the rows that its batch looked up.
  bool sparse = false;
  /// What holds and updates it, such as "cpu".
  std::string device{};
};

/// As in "wide.weight (1000, 2): ftrl(lr=0.1), sparse, on cpu".
std::string to_string(const ParameterDescription& parameter);

struct PhaseTime {
  /// "forward", "backward", "optimizer", or among ranks "exchange".
  std::string name{};
  /// What ran it, such as "cpu".
  std::string device{};
  double seconds = 0;
};

/// An epoch of training, or the part of it done so far.
struct EpochReport {
  /// The mean over the examples, each taken just before the step that learnt from it.
  double loss = 0;
  std::size_t examples = 0;
  std::size_t batches = 0;
  /// The whole time, which includes `wait_seconds` of waiting for the loader.
  double seconds = 0;
  double wait_seconds = 0;
  std::vector<PhaseTime> phases{};
};

struct EpochOptions {
  /// Called after each step, on the thread that trains; what it throws ends the epoch.
  std::function<void(const EpochReport&)> on_batch{};
};

/// Holds a model's weights and fits them to batches. One thread at a time may use it. A label
/// outside the classes or an id outside its table is a `DataError`, and a loss that is not finite
/// is an `Error`; the step that raises either changes nothing.
class Trainer {
 public:
  /// `schema` needs the sources that the model reads, and `targets` that suit the loss: with
  /// classes, an int64 class number or a float32 share for each class; without, float32 values.
  Trainer(const Model& model, const Schema& schema, const TrainerOptions& options = {});

  ~Trainer();
  Trainer(Trainer&& other) noexcept;
  Trainer& operator=(Trainer&& other) noexcept;

  /// Takes a step on each batch of the loader's next epoch.
  EpochReport train_epoch(Loader& loader, const EpochOptions& options = {});

  /// Updates the weights once, by the batch's mean loss; batches may differ in size.
  void step(const Batch& batch);

  /// The mean loss of the steps since this was last called or an epoch ended, if there were any.
  /// It is apart from `step` so that a step need never wait for a device.
  std::optional<double> take_loss();

  /// Measures the model on the loader's next epoch, and changes no weight. A regression's errors
  /// are in the units that the targets had before the pipeline's `StandardizeTargets`.
  Evaluation evaluate(Loader& loader);

  /// Measures it on one batch. If the targets are standardized, give the pipeline's `target_scale`.
  Evaluation evaluate(const Batch& batch, const TargetScale& scale = {});

  /// Float32 (examples, outputs): each class's probability, each target's probability under
  /// `binary_cross_entropy` without classes, or else the model's values. It needs no `targets`.
  Tensor predict(const Batch& batch);

  const Model& model() const { return model_; }

  /// The loss that was asked for, or else the one that was chosen from the schema.
  Loss loss() const;

  /// Each parameter, in the order of `parameter_names`.
  std::vector<ParameterDescription> describe() const;

  /// As PyTorch would name them: "0.weight", "0.bias", "2.weight" and so on.
  std::vector<std::string> parameter_names() const;

  /// A float32 copy in PyTorch's layout: (outputs, inputs) for a dense layer's weight, (outputs)
  /// for a bias, and (rows, width) for a table.
  Tensor parameter(std::string_view name) const;

  /// Copies `values`, which need the parameter's type and shape. The optimizer goes on from them,
  /// and keeps its averages and sums of squares.
  void set_parameter(std::string_view name, const Tensor& values);

 private:
  friend struct detail::Access;

  Model model_;
  std::unique_ptr<detail::TrainingRun> impl_;
};

}  // namespace headrace
