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
#include "headrace/loader.h"
#include "headrace/model.h"
#include "headrace/optimizers.h"
#include "headrace/schema.h"

namespace headrace {

namespace detail {
struct Access;
class TrainingRun;
}  // namespace detail

struct TrainerOptions {
  Optimizer optimizer = Adam();
  /// Decides the initial weights.
  std::uint64_t seed = 1;
  /// The most threads that compute, the caller's included; 0 means one for each core that the
  /// process may use. It never changes a result.
  std::size_t threads = 0;
  /// Gets a span for each phase of each layer.
  std::optional<Trace> trace{};
};

struct PhaseTime {
  /// "forward", "backward" or "optimizer".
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
  /// Waiting for the loader included.
  double seconds = 0;
  double wait_seconds = 0;
  std::vector<PhaseTime> phases{};
};

struct EpochOptions {
  /// Called after each step, on the thread that trains; what it throws ends the epoch.
  std::function<void(const EpochReport&)> on_batch{};
};

struct Evaluation {
  /// The mean over the examples.
  double loss = 0;
  std::size_t examples = 0;
  /// The share of examples whose own class scores highest, where targets are classes.
  std::optional<double> accuracy{};
  /// The area under the ROC curve, where there are two classes and both occur.
  std::optional<double> auc{};
};

/// Holds a model's weights and fits them to batches, by softmax cross-entropy. One thread at a time
/// may use it. A label outside the classes is a `DataError`, and a loss that is not finite is an
/// `Error`.
class Trainer {
 public:
  /// `schema` needs float32 `features` of a fixed shape, which are taken as flat, int64 `targets`
  /// with one class number an example, and at least two classes. The only source beside `targets`
  /// may have any name.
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

  /// Measures the model on the loader's next epoch, or on one batch, and changes no weight.
  Evaluation evaluate(Loader& loader);
  Evaluation evaluate(const Batch& batch);

  /// As PyTorch's `nn.Sequential` would name them: "0.weight", "0.bias", "2.weight" and so on.
  std::vector<std::string> parameter_names() const;

  /// A float32 copy in PyTorch's layout: (outputs, inputs) for a weight, (outputs) for a bias.
  Tensor parameter(std::string_view name) const;

  /// Copies `values`, which need the parameter's type and shape; the optimizer's state stays.
  void set_parameter(std::string_view name, const Tensor& values);

 private:
  friend struct detail::Access;

  std::unique_ptr<detail::TrainingRun> impl_;
};

}  // namespace headrace
