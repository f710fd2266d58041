#include "headrace/trainer.h"

#include <cmath>

#include <fmt/format.h>

#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/text/calls.h"
#include "training/run/training_run.h"

namespace headrace {

std::string to_string(const ParameterDescription& parameter) {
  const double multiplier = parameter.learning_rate_multiplier;
  std::string learning = multiplier == 0 ? "frozen" : parameter.optimizer;
  if (multiplier != 0 && multiplier != 1)
    learning += " at " + detail::number_text(multiplier) + " times the rate";
  return fmt::format("{} {}: {}, {}, on {}", parameter.name, detail::shape_text(parameter.shape),
                     learning, parameter.sparse ? "sparse" : "dense", parameter.device);
}

Trainer::Trainer(const Model& model, const Schema& schema, const TrainerOptions& options)
    : model_(model), impl_(std::make_unique<detail::TrainingRun>(model, schema, options)) {}

Trainer::~Trainer() = default;
Trainer::Trainer(Trainer&& other) noexcept = default;
Trainer& Trainer::operator=(Trainer&& other) noexcept = default;

void Trainer::step(const Batch& batch) {
  impl_->jointly([&] { impl_->step(batch); });
}

std::optional<double> Trainer::take_loss() {
  const detail::Tally tally = impl_->take_tally();
  if (tally.examples == 0) return std::nullopt;
  return tally.loss / tally.examples;
}

Evaluation Trainer::evaluate(const Batch& batch, const TargetScale& scale) {
  Evaluation result;
  impl_->jointly([&] {
    if (!std::isfinite(scale.deviation) || scale.deviation <= 0) {
      detail::fail<UsageError>("trainer: the targets' deviation must be finite and above 0, not {}",
                               scale.deviation);
    }
    detail::Measurements measurements;
    impl_->measure(batch, measurements);
    result = impl_->summarise(measurements, scale);
  });
  if (result.examples == 0)
    detail::fail<UsageError>("trainer: there are no examples to evaluate on");
  return result;
}

Tensor Trainer::predict(const Batch& batch) {
  return impl_->predict(batch);
}

Loss Trainer::loss() const {
  return impl_->objective().loss();
}

std::vector<ParameterDescription> Trainer::describe() const {
  std::vector<ParameterDescription> result;
  for (std::size_t place = 0; place < impl_->plan().parameters.size(); ++place) {
    const detail::Parameter& each = impl_->executor().parameter(place);
    result.push_back({.name = each.spec().name,
                      .shape = each.spec().shape,
                      .optimizer = each.learning().optimizer->text,
                      .learning_rate_multiplier = each.learning().rate_multiplier,
                      .sparse = each.spec().is_sparse,
                      .device = each.backend().device()});
  }
  return result;
}

std::vector<std::string> Trainer::parameter_names() const {
  std::vector<std::string> names;
  for (const detail::ParameterSpec& each : impl_->plan().parameters) names.push_back(each.name);
  return names;
}

Tensor Trainer::parameter(std::string_view name) const {
  return impl_->parameter(name);
}

void Trainer::set_parameter(std::string_view name, const Tensor& values) {
  impl_->set_parameter(name, values);
}

}  // namespace headrace
