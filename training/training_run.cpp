#include "training/training_run.h"

#include <cmath>

#include "src/core/access.h"
#include "src/core/elements.h"
#include "src/core/named.h"
#include "src/profile/trace_log.h"
#include "src/threads/cores.h"
#include "training/cpu/cpu_backend.h"

namespace headrace::detail {

TrainingRun::TrainingRun(const Model& model, const Schema& schema, const TrainerOptions& options)
    : task_(schema),
      optimizer_(Access::impl(options.optimizer)),
      backend_(make_cpu_backend(options.threads != 0 ? options.threads : available_cores(),
                                TraceLog::of(options.trace))),
      network_(*Access::impl(model), *backend_,
               {.inputs = task_.inputs(),
                .outputs = task_.outputs(),
                .states = states_of(optimizer_->rule(1)),
                .seed = options.seed}) {}

void TrainingRun::step(const Batch& batch) {
  const HostBatch examples = task_.read(batch);
  if (examples.labels.empty()) return;
  network_.forward(backend_->load(examples));
  // On the CPU this batch's loss is known by now, so a bad one never reaches the weights.
  tally_ += collect();
  network_.update(optimizer_->rule(++steps_));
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
  const HostBatch examples = task_.read(batch);
  if (examples.labels.empty()) return;
  finish_steps();
  const ConstMatrix logits = network_.forward(backend_->load(examples));
  backend_->wait();
  measurements.tally += collect();
  if (logits.rows != 2) return;
  std::vector<float> scores(2 * logits.columns);
  backend_->download(logits.data, scores);
  for (std::size_t example = 0; example < logits.columns; ++example) {
    const float margin = scores[logits.columns + example] - scores[example];
    measurements.margins[examples.labels[example]].push_back(margin);
  }
}

Tensor TrainingRun::parameter(std::string_view name) const {
  const Parameter& found = parameter_named(name);
  Tensor values = uninitialised_tensor(DType::float32, found.shape);
  backend_->download(found.weights.get(), values.values<float>());
  return values;
}

void TrainingRun::set_parameter(std::string_view name, const Tensor& values) {
  const Parameter& found = parameter_named(name);
  if (values.dtype() != DType::float32 || values.shape() != found.shape) {
    fail<UsageError>("trainer: '{}' is float32 {}, not {} {}", name, shape_text(found.shape),
                     to_string(values.dtype()), shape_text(values.shape()));
  }
  backend_->upload(values.values<float>(), found.weights.get());
}

Tally TrainingRun::collect() {
  const Tally sums = backend_->take_tally();
  if (!std::isfinite(sums.loss)) {
    fail<Error>(
        "trainer: the loss is not finite after {} steps of {}; lower the learning rate, and check "
        "that the features are finite and scaled to about 1",
        steps_, optimizer_->text);
  }
  return sums;
}

void TrainingRun::finish_steps() {
  backend_->wait();
  tally_ += collect();
}

const Parameter& TrainingRun::parameter_named(std::string_view name) const {
  if (const Parameter* found = find_named(network_.parameters(), name)) return *found;
  std::vector<std::string_view> names;
  for (const Parameter& other : network_.parameters()) names.push_back(other.name);
  fail<UsageError>("trainer: {}", unknown_name("parameter", name, names));
}

}  // namespace headrace::detail
