#include "training/training_run.h"

#include <cmath>

#include "src/core/access.h"
#include "src/core/fail.h"
#include "src/profile/trace_log.h"
#include "src/threads/cores.h"
#include "training/cpu/cpu_backend.h"
#include "training/groups.h"

namespace headrace::detail {
namespace {

Network network_for(const Model& model, const Schema& schema, const Objective& objective,
                    const TrainerOptions& options, Backend& backend) {
  if (options.max_gradient_norm && !(*options.max_gradient_norm > 0)) {
    fail<UsageError>("trainer: max_gradient_norm must be above 0, not {}",
                     *options.max_gradient_norm);
  }
  const Graph graph = graph_of(Access::impl(model)->output(schema));
  NetworkPlan plan = plan_network(graph, schema, objective.outputs());
  const std::vector<Learning> learning = assign_groups(plan.parameters, options);
  return {std::move(plan), learning, backend, options.seed};
}

}  // namespace

TrainingRun::TrainingRun(const Model& model, const Schema& schema, const TrainerOptions& options)
    : objective_(schema, options.loss),
      schedule_(options.learning_rate_schedule),
      max_gradient_norm_(options.max_gradient_norm),
      backend_(make_cpu_backend(options.threads != 0 ? options.threads : available_cores(),
                                TraceLog::of(options.trace))),
      network_(network_for(model, schema, objective_, options, *backend_)) {}

void TrainingRun::check_same(const Schema& schema) const {
  for (const ModelInput& input : network_.plan().inputs) input.check_same(schema);
  objective_.check_same(schema);
}

ConstMatrix TrainingRun::forward(const Batch& batch, const SourceView& targets,
                                 std::optional<std::uint64_t> step) {
  BatchView& view = pass_.batch;
  view.examples = batch.size();
  view.targets = targets;
  view.inputs.clear();
  for (const ModelInput& input : network_.plan().inputs) view.inputs.push_back(input.read(batch));
  backend_->load(view);
  pass_.step = step;
  return network_.forward(pass_);
}

void TrainingRun::step(const Batch& batch) {
  if (batch.size() == 0) return;
  const UpdateStep step{.number = steps_ + 1, .rate_factor = schedule_.factor(steps_)};
  const ConstMatrix outputs = forward(batch, objective_.read(batch), step.number);
  network_.loss(objective_.loss(), 1.0F / outputs.columns, pass_);
  // On the CPU this batch's loss is known by now, so a bad one never reaches the weights.
  tally_ += collect();
  // An earlier step may have run out of memory half way.
  network_.drop_gradients();
  network_.backward(pass_, max_gradient_norm_ ? std::nullopt : std::optional(step));
  network_.update(step, max_gradient_norm_);
  ++steps_;
}

Tally TrainingRun::take_tally() {
  finish_steps();
  return take_finished_tally();
}

void TrainingRun::take_times(std::vector<PhaseTime>& phases) {
  if (phases.empty()) {
    for (const std::string_view name : phase_names) {
      phases.push_back({.name = std::string(name), .device = backend_->device()});
    }
  }
  const PhaseSeconds seconds = backend_->take_seconds();
  for (std::size_t phase = 0; phase < seconds.size(); ++phase) {
    phases[phase].seconds += seconds[phase];
  }
}

void TrainingRun::measure(const Batch& batch, Measurements& measurements) {
  if (batch.size() == 0) return;
  finish_steps();
  const SourceView targets = objective_.read(batch);
  const ConstMatrix outputs = forward(batch, targets);
  network_.loss(objective_.loss(), 1, pass_);
  backend_->wait();
  measurements.tally += collect();
  measurements.has_classes = objective_.classes() > 0;
  if (objective_.classes() != 2) return;
  std::vector<float> values;
  add_margins(download(outputs, values), targets, measurements);
}

Tensor TrainingRun::predict(const Batch& batch) {
  if (batch.size() == 0) {
    return objective_.predictions({.rows = network_.plan().nodes.back().width});
  }
  std::vector<float> values;
  return objective_.predictions(download(forward(batch, {}), values));
}

ConstMatrix TrainingRun::download(ConstMatrix outputs, std::vector<float>& values) {
  values.resize(outputs.rows * outputs.columns);
  backend_->download(outputs.data, values);
  return ConstMatrix::row_major(values.data(), outputs.rows, outputs.columns);
}

Tally TrainingRun::collect() {
  const Tally sums = backend_->take_tally();
  if (!std::isfinite(sums.loss)) {
    fail<Error>(
        "trainer: the loss is not finite after {} steps; lower the learning rate, and check that "
        "the features are finite and scaled to about 1",
        steps_);
  }
  return sums;
}

void TrainingRun::finish_steps() {
  backend_->wait();
  tally_ += collect();
}

}  // namespace headrace::detail
