#include "headrace/trainer.h"

#include "training/training_run.h"

namespace headrace {

Trainer::Trainer(const Model& model, const Schema& schema, const TrainerOptions& options)
    : impl_(std::make_unique<detail::TrainingRun>(model, schema, options)) {}

Trainer::~Trainer() = default;
Trainer::Trainer(Trainer&& other) noexcept = default;
Trainer& Trainer::operator=(Trainer&& other) noexcept = default;

void Trainer::step(const Batch& batch) {
  impl_->step(batch);
}

std::optional<double> Trainer::take_loss() {
  const detail::Tally tally = impl_->take_tally();
  if (tally.examples == 0) return std::nullopt;
  return tally.loss / tally.examples;
}

Evaluation Trainer::evaluate(const Batch& batch) {
  detail::Measurements measurements;
  impl_->measure(batch, measurements);
  return detail::summarise(measurements);
}

std::vector<std::string> Trainer::parameter_names() const {
  std::vector<std::string> names;
  for (const detail::Parameter& each : impl_->network().parameters()) names.push_back(each.name);
  return names;
}

Tensor Trainer::parameter(std::string_view name) const {
  return impl_->parameter(name);
}

void Trainer::set_parameter(std::string_view name, const Tensor& values) {
  impl_->set_parameter(name, values);
}

}  // namespace headrace
