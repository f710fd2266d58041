#include "training/training_run.h"

#include <cmath>

#include "src/core/access.h"
#include "src/core/fail.h"
#include "src/profile/trace_log.h"
#include "src/threads/cores.h"
#include "training/devices.h"
#include "training/groups.h"
#include "training/single_device.h"
#include "training/stages/staged.h"

namespace headrace::detail {
namespace {

TrainingTask task_for(const Model& model, const Schema& schema, const Objective& objective,
                      const TrainerOptions& options) {
  if (options.max_gradient_norm && !(*options.max_gradient_norm > 0)) {
    fail<UsageError>("trainer: max_gradient_norm must be above 0, not {}",
                     *options.max_gradient_norm);
  }
  const Graph graph = graph_of(Access::impl(model)->output(schema));
  NetworkPlan plan = plan_network(graph, schema, objective.outputs());
  std::vector<Learning> learning = assign_groups(plan.parameters, options);
  return {std::move(plan), std::move(learning), objective.loss(), options.max_gradient_norm,
          options.seed};
}

std::unique_ptr<Executor> executor_for(const TrainingTask& task, const TrainerOptions& options) {
  const std::size_t threads = options.threads != 0 ? options.threads : available_cores();
  const std::shared_ptr<TraceLog> trace = TraceLog::of(options.trace);
  if (asks_for_stages(options.stages)) return make_staged(task, options.stages, threads, trace);
  return std::make_unique<SingleDevice>(task, make_backend(options.device, threads, trace));
}

}  // namespace

TrainingRun::TrainingRun(const Model& model, const Schema& schema, const TrainerOptions& options)
    : objective_(schema, options.loss),
      schedule_(options.learning_rate_schedule),
      task_(task_for(model, schema, objective_, options)),
      executor_(executor_for(task_, options)) {}

void TrainingRun::check_same(const Schema& schema) const {
  for (const ModelInput& input : plan().inputs) input.check_same(schema);
  objective_.check_same(schema);
}

const BatchView& TrainingRun::view_of(const Batch& batch, const SourceView& targets) {
  view_.examples = batch.size();
  view_.targets = targets;
  view_.inputs.clear();
  for (const ModelInput& input : plan().inputs) view_.inputs.push_back(input.read(batch));
  return view_;
}

void TrainingRun::step(const Batch& batch) {
  if (batch.size() == 0) return;
  const UpdateStep step{.number = steps_ + 1, .rate_factor = schedule_.factor(steps_)};
  executor_->step(view_of(batch, objective_.read(batch)), step,
                  [this](const Tally& sums) { tally_ += checked(sums); });
  ++steps_;
}

Tally TrainingRun::take_tally() {
  tally_ += collect();
  return take_finished_tally();
}

void TrainingRun::take_times(std::vector<PhaseTime>& phases) {
  std::size_t place = 0;
  for (const std::unique_ptr<Backend>& backend : executor_->backends()) {
    const PhaseSeconds seconds = backend->take_seconds();
    for (std::size_t phase = 0; phase < seconds.size(); ++phase, ++place) {
      if (place == phases.size()) {
        phases.push_back({.name = std::string(phase_names[phase]), .device = backend->device()});
      }
      phases[place].seconds += seconds[phase];
    }
  }
}

void TrainingRun::keep_times(bool wanted) {
  for (const std::unique_ptr<Backend>& backend : executor_->backends()) backend->keep_times(wanted);
}

void TrainingRun::measure(const Batch& batch, Measurements& measurements) {
  if (batch.size() == 0) return;
  tally_ += collect();
  const SourceView targets = objective_.read(batch);
  const bool has_margins = objective_.classes() == 2;
  std::vector<float> values;
  executor_->infer(view_of(batch, targets), true, has_margins ? &values : nullptr);
  measurements.tally += collect();
  measurements.has_classes = objective_.classes() > 0;
  if (has_margins) add_margins(outputs_in(values), targets, measurements);
}

Tensor TrainingRun::predict(const Batch& batch) {
  std::vector<float> values;
  if (batch.size() > 0) executor_->infer(view_of(batch, {}), false, &values);
  return objective_.predictions(outputs_in(values));
}

ConstMatrix TrainingRun::outputs_in(const std::vector<float>& values) const {
  const std::size_t width = plan().nodes.back().width;
  return ConstMatrix::row_major(values.data(), width, values.size() / width);
}

const Tally& TrainingRun::checked(const Tally& sums) const {
  if (!std::isfinite(sums.loss)) {
    fail<Error>(
        "trainer: the loss is not finite after {} steps; lower the learning rate, and check that "
        "the features are finite and scaled to about 1",
        steps_);
  }
  return sums;
}

Tally TrainingRun::collect() {
  for (const std::unique_ptr<Backend>& backend : executor_->backends()) backend->wait();
  return checked(executor_->backends().back()->take_tally());
}

}  // namespace headrace::detail
