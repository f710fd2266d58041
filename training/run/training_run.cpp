#include "training/run/training_run.h"

#include <algorithm>
#include <cmath>

#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/profile/trace_log.h"
#include "training/backend/devices/devices.h"
#include "training/execution/distributed/agreement.h"
#include "training/execution/distributed/data_parallel.h"
#include "training/execution/distributed/message.h"
#include "training/execution/single_device.h"
#include "training/execution/stages/staged.h"
#include "training/model/groups.h"

namespace headrace::detail {
namespace {

TrainingTask task_for(const Model& model, const Schema& schema, const Objective& objective,
                      TrainerOptions options) {
  options.groups = with_usual_groups(model, options.groups);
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

RankGroup* group_of(const Ranks& ranks) {
  return ranks.count() > 1 ? Access::impl(ranks) : nullptr;
}

std::unique_ptr<Executor> executor_for(const TrainingTask& task, const TrainerOptions& options,
                                       std::unique_ptr<Backend> backend) {
  const std::size_t threads = options.threads != 0 ? options.threads : options.ranks.cores();
  const std::shared_ptr<TraceLog> trace = TraceLog::of(options.trace);
  RankGroup* ranks = group_of(options.ranks);
  if (asks_for_stages(options.stages)) {
    if (ranks == nullptr) return make_staged(task, options.stages, threads, trace, options.tf32);
    fail<UsageError>("trainer: stages do not go with several ranks; each rank has one device");
  }
  const std::string device =
      ranks != nullptr ? device_of_rank(options.device, ranks->local_rank()) : options.device;
  if (!backend) backend = make_backend(device, threads, trace, options.tf32);
  if (ranks == nullptr) return std::make_unique<SingleDevice>(task, std::move(backend));
  return std::make_unique<DataParallel>(task, std::move(backend), *ranks, trace);
}

}  // namespace

TrainingRun::TrainingRun(const Model& model, const Schema& schema, const TrainerOptions& options,
                         std::unique_ptr<Backend> backend)
    : objective_(schema, options.loss),
      step_targets_(objective_, options),
      schedule_(options.learning_rate_schedule),
      task_(task_for(model, schema, objective_, options)),
      ranks_(group_of(options.ranks)),
      executor_(executor_for(task_, options, std::move(backend))),
      parallel_(dynamic_cast<DataParallel*>(executor_.get())),
      task_hash_(ranks_ != nullptr ? step_targets_.hash(hash_of(task_, schedule_)) : 0) {}

void TrainingRun::jointly(FunctionRef<void()> work) {
  if (ranks_ == nullptr) return work();
  try {
    ranks_->together([&] {
      if (agree_on_task(*ranks_, task_hash_, has_own_state_)) copy_state_from_first_rank();
      has_own_state_ = false;
      work();
    });
  } catch (...) {
    // One rank may have failed half way through an update.
    has_own_state_ = true;
    throw;
  }
}

void TrainingRun::check_same(const Schema& schema) const {
  for (const ModelInput& input : plan().inputs) input.check_same(schema);
  objective_.check_same(schema);
}

void TrainingRun::check_loader(Loader& loader) const {
  check_same(loader.stream().schema());
  if (ranks_ != nullptr) agree_on_shards(*ranks_, loader);
}

std::vector<std::string> TrainingRun::byte_sources() const {
  std::vector<std::string> names;
  if (!std::ranges::all_of(executor_->backends(), &Backend::prefers_bytes)) return names;
  for (const ModelInput& input : plan().inputs) names.push_back(input.layer().source);
  // The loss and the embeddings take only values.
  std::erase(names, "targets");
  for (const ModelInput& input : plan().inputs) std::erase(names, input.layer().embedding.weights);
  return names;
}

const BatchView& TrainingRun::view_of(const Batch& batch, const SourceView& targets,
                                      const ByteTables& tables) {
  view_.examples = batch.size();
  view_.targets = targets;
  view_.inputs.clear();
  for (const ModelInput& input : plan().inputs) view_.inputs.push_back(input.read(batch, tables));
  return view_;
}

std::size_t TrainingRun::step(const Batch& batch, const ByteTables& tables) {
  if (batch.size() > 0) view_of(batch, objective_.read(batch), tables);
  const std::size_t examples =
      parallel_ != nullptr ? parallel_->agree_on_batch(batch.size()).value_or(0) : batch.size();
  if (examples > 0) take_step(batch.size() > 0 ? &batch : nullptr, examples);
  return examples;
}

std::optional<std::size_t> TrainingRun::step_without_batch() {
  if (parallel_ == nullptr) return std::nullopt;
  const std::optional<std::size_t> examples = parallel_->agree_on_batch(std::nullopt);
  if (examples && *examples > 0) take_step(nullptr, *examples);
  return examples;
}

void TrainingRun::take_step(const Batch* batch, std::size_t all_examples) {
  if (batch == nullptr) view_ = {};
  // Executors divide the summed loss by the number of examples, so the targets bear the rest.
  const double mean_weight =
      step_targets_.has_class_weights() ? weight_of_step() / all_examples : 1;
  view_.targets = step_targets_.prepare(view_, mean_weight);
  executor_->step(view_, next_step(), [&](const Tally& sums) { tally_ += checked(sums, batch); });
  ++steps_;
}

double TrainingRun::weight_of_step() const {
  const double own = step_targets_.weight_of(view_);
  if (ranks_ == nullptr) return own;
  double sum = 0;
  for (std::string_view message : ranks_->meet(RankGroup::Purpose::batch, as_message(own))) {
    sum += take_value<double>(message);
  }
  return sum;
}

Tally TrainingRun::take_tally() {
  finish_steps();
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
  if (parallel_ == nullptr) return;
  if (place == phases.size()) phases.push_back({.name = "exchange", .device = phases[0].device});
  phases[place].seconds += parallel_->take_exchange_seconds();
}

void TrainingRun::keep_times(bool wanted) {
  for (const std::unique_ptr<Backend>& backend : executor_->backends()) backend->keep_times(wanted);
}

void TrainingRun::measure(const Batch& batch, Measurements& measurements,
                          const ByteTables& tables) {
  if (batch.size() == 0) return;
  finish_steps();
  const SourceView targets = objective_.read(batch);
  const bool has_classes = objective_.classes() > 0;
  const bool needs_outputs = has_classes || objective_.is_regression();
  std::vector<float> values;
  executor_->infer(view_of(batch, targets, tables), true, needs_outputs ? &values : nullptr);
  measurements.tally += collect(&batch);
  if (has_classes) measure_classes(outputs_in(values), targets, measurements);
  if (objective_.is_regression()) measure_errors(outputs_in(values), targets, measurements);
}

Evaluation TrainingRun::summarise(const Measurements& measurements,
                                  const TargetScale& scale) const {
  const std::vector<std::string>& classes = objective_.class_names();
  if (ranks_ == nullptr) return detail::summarise(measurements, classes, scale.deviation);
  return detail::summarise(joined_measurements(*ranks_, measurements), classes, scale.deviation);
}

Tensor TrainingRun::predict(const Batch& batch) {
  std::vector<float> values;
  if (batch.size() > 0) executor_->infer(view_of(batch, {}, {}), false, &values);
  return objective_.predictions(outputs_in(values));
}

ConstMatrix TrainingRun::outputs_in(const std::vector<float>& values) const {
  const std::size_t width = plan().nodes.back().width;
  return ConstMatrix::row_major(values.data(), width, values.size() / width);
}

Tally TrainingRun::checked(const Tally& sums, const Batch* latest) const {
  if (std::isfinite(sums.loss)) return sums;
  for (std::size_t input = 0; latest != nullptr && input < view_.inputs.size(); ++input) {
    plan().inputs[input].blame_for_loss(view_.inputs[input], *latest);
  }
  fail<Error>(
      "trainer: the loss is not finite after {} steps; lower the learning rate, and check that "
      "the features are finite and scaled to about 1",
      steps_);
}

Tally TrainingRun::collect(const Batch* latest) {
  for (const std::unique_ptr<Backend>& backend : executor_->backends()) backend->wait();
  return checked(executor_->backends().back()->take_tally(), latest);
}

}  // namespace headrace::detail
