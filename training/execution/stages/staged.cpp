#include "training/execution/stages/staged.h"

#include <algorithm>
#include <set>
#include <utility>

#include "src/base/core/fail.h"
#include "training/backend/devices/devices.h"
#include "training/execution/stages/placement.h"
#include "training/execution/stages/stage.h"
#include "training/execution/stages/stage_threads.h"
#include "training/math/clipping.h"

namespace headrace::detail {
namespace {

std::vector<std::unique_ptr<Backend>> stage_backends(const std::vector<std::string>& devices,
                                                     std::size_t threads, bool tf32) {
  for (const std::string& device : devices) {
    if (device.find(':') == std::string::npos) {
      fail<UsageError>("stages: a stage's device is written cpu:K or cuda:K, not '{}'", device);
    }
    if (std::ranges::count(devices, device) > 1) {
      fail<UsageError>("stages: {} is named twice; each stage needs a device of its own", device);
    }
  }
  const std::size_t cpus =
      std::ranges::count_if(devices, [](const auto& device) { return device.starts_with("cpu"); });
  const std::size_t share = std::max<std::size_t>(threads / std::max<std::size_t>(cpus, 1), 1);
  std::vector<std::unique_ptr<Backend>> backends;
  backends.reserve(devices.size());
  for (const std::string& device : devices)
    backends.push_back(make_backend(device, share, nullptr, tf32));
  return backends;
}

/// A link goes straight to the stage that reads it, past any between.
std::deque<StageLink> links_of(const NetworkPlan& plan) {
  std::set<std::pair<std::size_t, std::size_t>> reads;
  for (const PlanNode& node : plan.nodes) {
    for (const std::size_t input : node.inputs) {
      const PlanNode& read = plan.nodes[input];
      if (!read.is_input() && read.stage != node.stage) {
        reads.emplace(input, node.stage);
      }
    }
  }
  std::deque<StageLink> links;
  for (const auto& [node, stage] : reads) links.emplace_back(node, plan.nodes[node].stage, stage);
  return links;
}

/// Running statistics are measured on each micro-batch, and one example has no variance.
std::size_t fewest_examples_in_a_part(const NetworkPlan& plan) {
  const auto is_statistic = [](const ParameterSpec& each) { return each.momentum.has_value(); };
  return std::ranges::any_of(plan.parameters, is_statistic) ? 2 : 1;
}

class Staged final : public Executor {
 public:
  Staged(const TrainingTask& task, const StageOptions& options,
         std::vector<std::unique_ptr<Backend>> backends, const std::shared_ptr<TraceLog>& trace)
      : schedule_(options.schedule),
        most_microbatches_(options.microbatches != 0 ? options.microbatches : 4 * backends.size()),
        fewest_examples_(fewest_examples_in_a_part(task.plan)),
        max_gradient_norm_(task.max_gradient_norm),
        output_width_(task.plan.nodes.back().width),
        backends_(std::move(backends)),
        links_(links_of(task.plan)),
        owners_(task.plan.parameters.size()),
        threads_(backends_.size(), options.first_core, [this] { cancel(); }) {
    for (std::size_t stage = 0; stage < backends_.size(); ++stage) {
      stages_.emplace_back(task, StagePlace{stage, backends_.size()}, *backends_[stage], links_,
                           trace);
    }
    for (const PlanNode& node : task.plan.nodes) {
      for (const std::size_t parameter : node.parameters) owners_[parameter] = node.stage;
    }
  }

  std::span<const std::unique_ptr<Backend>> backends() const override { return backends_; }

  const Parameter& parameter(std::size_t place) const override {
    return stages_[owners_[place]].network().parameter(place);
  }

  void step(const BatchView& batch, const UpdateStep& step, TallySink sink) override {
    run(batch, {.microbatches = microbatches_, .step = step.number});
    sink(backends_.back()->take_tally());
    double squares = 0;
    for (const Stage& stage : stages_) squares += stage.squares();
    const float factor = max_gradient_norm_ ? clipping_factor(squares, *max_gradient_norm_) : 1;
    threads_.run([&](std::size_t stage) { stages_[stage].update(step, factor); });
  }

  void infer(const BatchView& batch, bool has_targets, std::vector<float>* outputs) override {
    if (outputs != nullptr) outputs->resize(output_width_ * batch.examples);
    run(batch, {.microbatches = microbatches_, .has_targets = has_targets, .outputs = outputs});
  }

 private:
  void run(const BatchView& batch, const StageJob& job) {
    microbatches_.cut(
        batch, std::clamp<std::size_t>(batch.examples / fewest_examples_, 1, most_microbatches_));
    for (Stage& stage : stages_) stage.prepare(job, schedule_);
    try {
      threads_.run([&](std::size_t stage) { stages_[stage].run(job); });
    } catch (...) {
      // The micro-batches that got through are no part of any step.
      backends_.back()->wait();
      backends_.back()->take_tally();
      throw;
    }
  }

  void cancel() {
    for (StageLink& link : links_) {
      link.values.cancel();
      link.gradients.cancel();
    }
  }

  StageSchedule schedule_;
  std::size_t most_microbatches_;
  std::size_t fewest_examples_;
  std::optional<double> max_gradient_norm_;
  std::size_t output_width_;
  std::vector<std::unique_ptr<Backend>> backends_;
  std::deque<StageLink> links_;
  std::deque<Stage> stages_;
  /// Each parameter's stage.
  std::vector<std::size_t> owners_;
  Microbatches microbatches_;
  StageThreads threads_;
};

}  // namespace

std::unique_ptr<Executor> make_staged(TrainingTask task, const StageOptions& options,
                                      std::size_t threads, const std::shared_ptr<TraceLog>& trace,
                                      bool tf32) {
  if (options.devices.empty()) {
    fail<UsageError>("stages: their options are set, but no devices; name one for each stage");
  }
  std::vector<std::unique_ptr<Backend>> backends = stage_backends(options.devices, threads, tf32);
  place_on_stages(options, task.plan);
  return std::make_unique<Staged>(task, options, std::move(backends), trace);
}

bool asks_for_stages(const StageOptions& options) {
  return !options.devices.empty() || !options.placement.empty() || options.microbatches != 0 ||
         options.first_core || options.schedule != StageOptions().schedule;
}

}  // namespace headrace::detail
