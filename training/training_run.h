#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "headrace/trainer.h"
#include "training/backend.h"
#include "training/metrics.h"
#include "training/network.h"
#include "training/task.h"

namespace headrace::detail {

/// What a `Trainer` holds: a network on its back end, and how far the optimizer has come.
class TrainingRun {
 public:
  TrainingRun(const Model& model, const Schema& schema, const TrainerOptions& options);

  const LearningTask& task() const { return task_; }
  const Network& network() const { return network_; }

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

  Tensor parameter(std::string_view name) const;
  void set_parameter(std::string_view name, const Tensor& values);

  /// Host copies of all that the next step depends on beside the weights and the options: "steps",
  /// an int64 scalar, and a float32 "<parameter>.<state>" for each that the optimizers keep.
  std::vector<std::pair<std::string, Tensor>> optimizer_state() const;

  /// An unknown name, or another type or shape, is a `UsageError`.
  void set_optimizer_state(std::string_view name, const Tensor& values);

 private:
  /// The back end's new sums; a loss that is not finite is an `Error`.
  Tally collect();
  void finish_steps();
  const Parameter& parameter_named(std::string_view name) const;

  LearningTask task_;
  std::shared_ptr<const OptimizerDescription> optimizer_;
  std::unique_ptr<Backend> backend_;
  Network network_;
  std::uint64_t steps_ = 0;
  Tally tally_;
};

}  // namespace headrace::detail
