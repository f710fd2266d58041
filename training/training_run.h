#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "headrace/trainer.h"
#include "training/backend.h"
#include "training/metrics.h"
#include "training/network.h"
#include "training/objective.h"

namespace headrace::detail {

/// What a `Trainer` holds: a network on its back end, and how far the optimizers have come.
class TrainingRun {
 public:
  TrainingRun(const Model& model, const Schema& schema, const TrainerOptions& options);

  const Objective& objective() const { return objective_; }
  const Network& network() const { return network_; }
  Backend& backend() const { return *backend_; }

  /// Throws a `UsageError` unless other data poses the same task.
  void check_same(const Schema& schema) const;

  /// An empty batch takes no step.
  void step(const Batch& batch);

  /// Waits for all steps, and returns the sums over those not yet taken.
  Tally take_tally();

  /// The same without waiting, so it may leave the latest steps for the next call.
  Tally take_finished_tally() { return std::exchange(tally_, {}); }

  /// Adds the times of the work that has finished since the last call; `phases` may be empty.
  void take_times(std::vector<PhaseTime>& phases);

  /// Adds a batch to an evaluation, and leaves the steps' tally as it is.
  void measure(const Batch& batch, Measurements& measurements);

  Tensor predict(const Batch& batch);

  Tensor parameter(std::string_view name) const;
  void set_parameter(std::string_view name, const Tensor& values);

  /// Host copies of all that the next step depends on beside the weights and the options: "steps",
  /// an int64 scalar, and a float32 "<parameter>.<state>" for each that the optimizers keep.
  std::vector<std::pair<std::string, Tensor>> optimizer_state() const;

  /// An unknown name, or another type or shape, is a `UsageError`.
  void set_optimizer_state(std::string_view name, const Tensor& values);

 private:
  /// Checks a batch that is not empty, and computes the outputs for it.
  ConstMatrix forward(const Batch& batch, const SourceView& targets,
                      std::optional<std::uint64_t> step = {});

  /// Copies outputs into `values`, and returns a view of those.
  ConstMatrix download(ConstMatrix outputs, std::vector<float>& values);

  /// The back end's new sums; a loss that is not finite is an `Error`.
  Tally collect();
  void finish_steps();

  Objective objective_;
  LearningRateSchedule schedule_;
  std::optional<double> max_gradient_norm_;
  std::unique_ptr<Backend> backend_;
  Network network_;
  NetworkPass pass_;
  std::uint64_t steps_ = 0;
  Tally tally_;
};

}  // namespace headrace::detail
