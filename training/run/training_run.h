#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "headrace/trainer.h"
#include "training/execution/executor.h"
#include "training/model/objective.h"
#include "training/model/step_targets.h"
#include "training/run/measurements.h"

namespace headrace::detail {

class DataParallel;
class RankGroup;

/// A tensor of a run's state, but for its values.
struct StoredSpec {
  std::string name{};
  Shape shape{};
  DType dtype = DType::float32;
};

/// What a `Trainer` holds: a network on its devices, and how far the optimizers have come.
class TrainingRun {
 public:
  /// `backend`, if given, takes the place of the one that `options.device` names.
  TrainingRun(const Model& model, const Schema& schema, const TrainerOptions& options,
              std::unique_ptr<Backend> backend = nullptr);

  const Objective& objective() const { return objective_; }
  const NetworkPlan& plan() const { return task_.plan; }
  const Executor& executor() const { return *executor_; }

  /// Runs `work`. Among ranks, it first gives all the state of rank 0, and fails on all if it does
  /// on one. `check_loader`, the steps and `summarise` belong inside it.
  void jointly(FunctionRef<void()> work);

  /// Throws a `UsageError` unless other data poses the same task.
  void check_same(const Schema& schema) const;

  /// `check_same` for a loader, whose next epoch must also suit those of the other ranks.
  void check_loader(Loader& loader) const;

  /// The sources that had better come as bytes and a table: none, unless all the devices prefer so.
  std::vector<std::string> byte_sources() const;

  /// Where the first device would like batches to be made; null if anywhere will do.
  std::shared_ptr<BatchMemory> batch_memory() const {
    return executor_->backends().front()->batch_memory();
  }

  /// Returns the examples of all ranks; with none, it takes no step. The batch has the sources of
  /// `tables` as bytes.
  std::size_t step(const Batch& batch, const ByteTables& tables = {});

  /// Takes part in the other ranks' step, for a rank that has run out of batches. It returns their
  /// examples, or nothing once all have run out.
  std::optional<std::size_t> step_without_batch();

  /// Waits for all steps. A loss that is not finite, and has yet to be raised, is an `Error`.
  void finish_steps() { tally_ += collect(); }

  /// Waits for all steps, and returns the sums over those that no call has returned yet.
  Tally take_tally();

  /// `take_tally` without the wait, so it may leave the latest steps for the next call.
  Tally take_finished_tally() { return std::exchange(tally_, {}); }

  /// Adds the times of the work that has finished since the last call; `phases` may be empty.
  void take_times(std::vector<PhaseTime>& phases);
  void keep_times(bool wanted);

  /// Adds a batch to an evaluation, and leaves the steps' tally as it is.
  void measure(const Batch& batch, Measurements& measurements, const ByteTables& tables = {});

  /// Ends an evaluation, with the measurements of all ranks. `scale` is that of the targets.
  Evaluation summarise(const Measurements& measurements, const TargetScale& scale) const;

  Tensor predict(const Batch& batch);

  Tensor parameter(std::string_view name) const;
  void set_parameter(std::string_view name, const Tensor& values);

  /// Host copies of all that the next step depends on beside the weights and the options: "steps",
  /// an int64 scalar, and a float32 "<parameter>.<state>" for each that the optimizers keep.
  std::vector<std::pair<std::string, Tensor>> optimizer_state() const;

  /// What the weights and that state consist of. Nothing is copied.
  std::vector<StoredSpec> weight_specs() const;
  std::vector<StoredSpec> optimizer_state_specs() const;

  /// An unknown name, or another type or shape, is a `UsageError`.
  void set_optimizer_state(std::string_view name, const Tensor& values);

 private:
  UpdateStep next_step() const {
    return {.number = steps_ + 1, .rate_factor = schedule_.factor(steps_)};
  }

  /// Learns from `view_`, which is of `batch`, or is empty if that is null. `all_examples` counts
  /// those of all ranks.
  void take_step(const Batch* batch, std::size_t all_examples);

  /// With class weights, the sum of `weight_of` over the batches of all ranks. It is a joint call.
  double weight_of_step() const;
  void copy_state_from_first_rank();

  /// Checks a batch that is not empty, and points into it.
  const BatchView& view_of(const Batch& batch, const SourceView& targets, const ByteTables& tables);

  ConstMatrix outputs_in(const std::vector<float>& values) const;

  /// A loss that is not finite is an `Error`. `latest`, unless null, is the batch of `view_`.
  Tally checked(const Tally& sums, const Batch* latest) const;

  /// Waits for the devices, and returns their new sums.
  Tally collect(const Batch* latest = nullptr);

  Objective objective_;
  StepTargets step_targets_;
  LearningRateSchedule schedule_;
  TrainingTask task_;
  /// Null for a process that is alone, and so is `parallel_`, which is otherwise the executor.
  RankGroup* ranks_;
  std::unique_ptr<Executor> executor_;
  DataParallel* parallel_;
  std::uint64_t task_hash_;
  /// Whether the weights or the optimizers' state may differ from rank 0's.
  bool has_own_state_ = true;
  BatchView view_;
  std::uint64_t steps_ = 0;
  Tally tally_;
};

}  // namespace headrace::detail
