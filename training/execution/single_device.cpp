#include "training/execution/single_device.h"

#include <utility>

namespace headrace::detail {

SingleDevice::SingleDevice(const TrainingTask& task, std::unique_ptr<Backend> backend)
    : loss_(task.loss),
      max_gradient_norm_(task.max_gradient_norm),
      backend_(std::move(backend)),
      network_(task.plan, task.learning, *backend_, task.seed) {}

ConstMatrix SingleDevice::forward(const BatchView& batch, std::optional<std::uint64_t> step) {
  pass_.batch = batch;
  backend_->load({&pass_.batch, 1});
  pass_.step = step;
  network_.forward(pass_);
  return network_.outputs(pass_);
}

void SingleDevice::step(const BatchView& batch, const UpdateStep& step, TallySink sink) {
  pass_.step_examples = batch.examples;
  forward(batch, step.number);
  network_.loss(loss_, 1.0F / batch.examples, pass_);
  // On the CPU this batch's loss is known by now, so a bad one never reaches the weights.
  sink(backend_->take_tally());
  // An earlier step may have run out of memory half way.
  network_.drop_gradients();
  network_.backward(pass_, {.only_pass_of = max_gradient_norm_ ? nullptr : &step});
  finish_step(step);
}

void SingleDevice::finish_step(const UpdateStep& step) {
  const auto gradients = network_.complete_gradients();
  if (max_gradient_norm_) backend_->clip(gradients, *max_gradient_norm_);
  network_.update(step);
}

void SingleDevice::infer(const BatchView& batch, bool has_targets, std::vector<float>* outputs) {
  const ConstMatrix values = forward(batch, std::nullopt);
  if (has_targets) network_.loss(loss_, 1, pass_);
  if (outputs == nullptr) return;
  outputs->resize(values.rows * values.columns);
  backend_->download(values.data, *outputs);
}

}  // namespace headrace::detail
