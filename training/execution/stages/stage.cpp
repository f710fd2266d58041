#include "training/execution/stages/stage.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "src/profile/trace_log.h"

namespace headrace::detail {
namespace {

constexpr auto action_names = std::to_array<std::string_view>(
    {"forward", "forward", "backward", "input gradient", "weight gradient"});

}  // namespace

Stage::Stage(const TrainingTask& task, StagePlace place, Backend& backend,
             std::deque<StageLink>& links, std::shared_ptr<TraceLog> trace)
    : place_(place),
      loss_(task.loss),
      clips_(task.max_gradient_norm.has_value()),
      backend_(backend),
      network_(task.plan, task.learning, backend, task.seed, place.stage),
      reads_(task.plan.inputs.size()),
      trace_(std::move(trace)),
      track_("stage on " + backend.device()) {
  for (StageLink& link : links) {
    if (link.to == place.stage) incoming_.push_back(&link);
    if (link.from == place.stage) outgoing_.push_back(&link);
  }
  for (const PlanNode& node : task.plan.nodes) {
    if (node.stage != place.stage) continue;
    if (node.source && !node.is_input()) reads_[*node.source] = true;
    for (const std::size_t input : node.inputs) {
      const PlanNode& read = task.plan.nodes[input];
      if (read.is_input()) reads_[*read.source] = true;
    }
  }
}

void Stage::prepare(const StageJob& job, StageSchedule schedule) {
  const std::size_t count = job.microbatches.parts().size();
  if (job.step) {
    list_actions(schedule, place_, count, actions_);
  } else {
    actions_.resize(count);
    for (std::size_t part = 0; part < count; ++part) {
      actions_[part] = {StageAction::Kind::infer, part};
    }
  }
  live_ = peak_live(actions_);
  if (live_ > passes_.size()) passes_.resize(live_);
  // Whatever waits in a link is live here, so this much room can never deadlock a schedule.
  for (StageLink* link : outgoing_) {
    link->values.reset(live_);
    link->gradients.reset(live_);
  }
  if (trace_) marked_ = clock_seconds();
}

void Stage::run(const StageJob& job) {
  load(job);
  // An earlier step may have failed half way.
  network_.drop_gradients();
  for (const StageAction action : actions_) take(action, job);
  gradients_ = network_.complete_gradients();
  if (clips_) squares_ = backend_.sum_of_squares(gradients_);
  // No stage may update until the loss is known to be finite.
  if (place_.stage + 1 == place_.stages) backend_.wait();
}

void Stage::update(const UpdateStep& step, float factor) {
  mark("bubble");
  if (factor != 1) backend_.scale(gradients_, factor);
  network_.update(step);
  mark("optimizer");
}

void Stage::load(const StageJob& job) {
  const std::span<const BatchView> parts = job.microbatches.parts();
  if (parts.size() > parts_.size()) parts_.resize(parts.size());
  for (std::size_t part = 0; part < parts.size(); ++part) {
    BatchView& own = parts_[part] = parts[part];
    if (place_.stage + 1 != place_.stages) own.targets = {};
    for (std::size_t input = 0; input < reads_.size(); ++input) {
      if (!reads_[input]) own.inputs[input] = {};
    }
  }
  backend_.load({parts_.data(), parts.size()});
}

void Stage::take(StageAction action, const StageJob& job) {
  using Kind = StageAction::Kind;
  NetworkPass& pass = passes_[action.microbatch % live_];
  const bool is_forward = action.kind == Kind::infer || action.kind == Kind::forward;
  const bool has_inputs = action.kind == Kind::backward || action.kind == Kind::input_gradient;
  if (has_inputs) receive_gradients(pass);
  if (is_forward) forward(action.microbatch, job, pass);
  if (action.kind == Kind::backward) network_.backward(pass);
  if (action.kind == Kind::input_gradient) network_.backward_to_inputs(pass);
  if (action.kind == Kind::weight_gradient) network_.backward_to_parameters(pass);
  mark(action_names[static_cast<std::size_t>(action.kind)], action.microbatch);
  if (has_inputs) send_gradients(pass);
  if (!is_forward) return;
  for (StageLink* link : outgoing_) send(link->values, network_.values_of(link->node, pass));
}

void Stage::forward(std::size_t microbatch, const StageJob& job, NetworkPass& pass) {
  pass.batch = parts_[microbatch];
  pass.step = job.step;
  pass.first_example = job.microbatches.first_example(microbatch);
  pass.step_examples = job.microbatches.examples();
  network_.reserve(pass);
  for (StageLink* link : incoming_) receive(link->values, network_.values_of(link->node, pass));
  network_.forward(pass);
  if (place_.stage + 1 != place_.stages) return;
  // Each example counts as in the whole batch, whatever the size of its part.
  if (job.has_targets) network_.loss(loss_, 1.0F / job.microbatches.examples(), pass);
  if (job.outputs != nullptr) copy_outputs(pass.first_example, job, pass);
}

void Stage::copy_outputs(std::size_t first_example, const StageJob& job, const NetworkPass& pass) {
  const ConstMatrix values = network_.outputs(pass);
  outputs_.resize(values.rows * values.columns);
  backend_.download(values.data, outputs_);
  for (std::size_t row = 0; row < values.rows; ++row) {
    std::copy_n(&outputs_[row * values.columns], values.columns,
                job.outputs->data() + row * job.microbatches.examples() + first_example);
  }
}

void Stage::receive_gradients(NetworkPass& pass) {
  for (StageLink* link : outgoing_) {
    if (!network_.needs_gradient(link->node)) continue;
    const Matrix gradient = network_.gradient_of(link->node, pass);
    if (!std::exchange(pass.nodes[link->node].has_gradient, true)) {
      receive(link->gradients, gradient);
      continue;
    }
    if (const std::size_t size = gradient.rows * gradient.columns; size > addend_size_) {
      addend_ = backend_.allocate(size);
      addend_size_ = size;
    }
    const Matrix addend = Matrix::row_major(addend_.get(), gradient.rows, gradient.columns);
    receive(link->gradients, addend);
    backend_.copy(Phase::backward, addend, Write::add, gradient);
  }
}

void Stage::send_gradients(const NetworkPass& pass) {
  for (StageLink* link : incoming_) {
    if (!network_.needs_gradient(link->node)) continue;
    send(link->gradients, network_.gradient_of(link->node, pass));
  }
}

void Stage::send(Channel& channel, ConstMatrix matrix) {
  if (channel.wait_for_room()) mark("bubble");
  channel.send(backend_, matrix);
  mark("send");
}

void Stage::receive(Channel& channel, Matrix matrix) {
  if (channel.wait_for_matrix()) mark("bubble");
  channel.receive(backend_, matrix);
  mark("receive");
}

void Stage::mark(std::string_view name, std::optional<std::size_t> microbatch) {
  if (!trace_) return;
  const Interval interval{marked_, clock_seconds()};
  marked_ = interval.end;
  if (!microbatch) return trace_->add_span(track_, name, interval);
  trace_->add_span(track_, fmt::format("{} {}", name, *microbatch), interval);
}

}  // namespace headrace::detail
