#include "headrace/checkpoint.h"

#include <algorithm>
#include <cmath>

#include "src/base/core/access.h"
#include "src/base/core/elements.h"
#include "src/base/core/named.h"
#include "training/model/groups.h"
#include "training/run/checkpoint/head.h"
#include "training/run/training_run.h"

namespace headrace {
namespace detail {
namespace {

using NamedTensors = std::map<std::string, Tensor>;

NamedTensors weights_of(const Trainer& trainer) {
  NamedTensors weights;
  for (const std::string& name : trainer.parameter_names()) weights[name] = trainer.parameter(name);
  return weights;
}

NamedTensors optimizer_state_of(const Trainer& trainer) {
  const auto state = Access::impl(trainer)->optimizer_state();
  return {state.begin(), state.end()};
}

void check_finite(const NamedTensors& tensors) {
  for (const auto& [name, tensor] : tensors) {
    if (tensor.dtype() != DType::float32) continue;
    if (std::ranges::all_of(tensor.values<float>(), [](float x) { return std::isfinite(x); }))
      continue;
    fail<Error>("checkpoint: '{}' is no longer finite; lower the learning rate", name);
  }
}

/// `owner` is "model" or "optimizer".
void check_same_layout(const NamedTensors& saved, const std::vector<StoredSpec>& ours,
                       std::string_view owner) {
  for (const auto& [name, shape, dtype] : ours) {
    const auto found = saved.find(name);
    if (found == saved.end()) {
      fail<UsageError>("checkpoint: it is of another {}: it lacks '{}'", owner, name);
    }
    const Tensor& theirs = found->second;
    if (theirs.dtype() == dtype && theirs.shape() == shape) continue;
    fail<UsageError>("checkpoint: it is of another {}: its '{}' is {} {}, not {} {}", owner, name,
                     to_string(theirs.dtype()), shape_text(theirs.shape()), to_string(dtype),
                     shape_text(shape));
  }
  for (const auto& [name, tensor] : saved) {
    if (find_named(ours, name) != nullptr) continue;
    fail<UsageError>("checkpoint: it is of another {}, which has '{}' too", owner, name);
  }
}

/// Whoever gave the wide part no optimizer may not know that it has one of its own.
void check_wide_optimizer(const NamedTensors& saved, const TrainingRun& run) {
  const std::string state = "wide.weight.linear";
  if (saved.contains(state)) return;
  const std::vector<StoredSpec> ours = run.optimizer_state_specs();
  if (find_named(ours, state) == nullptr) return;
  fail<UsageError>(
      "checkpoint: it is of another optimizer: its wide part did not learn by FTRL, which is the "
      "default; give the group 'wide' the optimizer that it had");
}

void check_fits(const Trainer& trainer, const Checkpoint& checkpoint) {
  if (!checkpoint.model.empty() && checkpoint.model != to_string(trainer.model())) {
    fail<UsageError>("checkpoint: its model is {}, not {}", checkpoint.model,
                     to_string(trainer.model()));
  }
  if (checkpoint.loss.value_or(trainer.loss()) != trainer.loss()) {
    fail<UsageError>("checkpoint: its loss is {}, not {}", to_string(*checkpoint.loss),
                     to_string(trainer.loss()));
  }
  const TrainingRun& run = *Access::impl(trainer);
  check_same_layout(checkpoint.weights, run.weight_specs(), "model");
  if (checkpoint.optimizer_state.empty()) return;
  if (is_wide_deep(trainer.model())) check_wide_optimizer(checkpoint.optimizer_state, run);
  check_same_layout(checkpoint.optimizer_state, run.optimizer_state_specs(), "optimizer");
}

void set_all(Trainer& trainer, const Checkpoint& checkpoint) {
  for (const auto& [name, tensor] : checkpoint.weights) trainer.set_parameter(name, tensor);
  for (const auto& [name, tensor] : checkpoint.optimizer_state) {
    Access::impl(trainer)->set_optimizer_state(name, tensor);
  }
}

}  // namespace
}  // namespace detail

Checkpoint take_checkpoint(const Trainer& trainer, const Loader& loader) {
  // After a bad loss a GPU skips steps, whose batches a resumed run would then never learn from.
  detail::Access::impl(trainer)->finish_steps();
  const DataStream& stream = loader.stream();
  Checkpoint checkpoint{detail::weights_of(trainer),
                        detail::optimizer_state_of(trainer),
                        to_string(trainer.model()),
                        trainer.loss(),
                        stream.schema(),
                        to_string(stream.pipeline()),
                        stream.is_sequential() ? "" : loader.state()};
  detail::check_finite(checkpoint.weights);
  detail::check_finite(checkpoint.optimizer_state);
  return checkpoint;
}

void restore(Trainer& trainer, const Checkpoint& checkpoint) {
  detail::check_fits(trainer, checkpoint);
  detail::set_all(trainer, checkpoint);
}

std::vector<std::string> start_from(Trainer& trainer, const Schema& schema,
                                    const Checkpoint& checkpoint) {
  const detail::TrainingRun& run = *detail::Access::impl(trainer);
  run.check_same(schema);
  std::vector<detail::StoredSpec> specs = run.weight_specs();
  std::vector<std::string> head = detail::head_of(trainer.model(), schema, run);
  const auto fits = [&](const std::string& name) {
    const auto saved = checkpoint.weights.find(name);
    return saved != checkpoint.weights.end() &&
           saved->second.shape() == detail::find_named(specs, name)->shape;
  };
  // A file from another program has no schema, so only its shapes can tell.
  const bool has_same_classes =
      checkpoint.schema.sources.empty() || checkpoint.schema.classes == schema.classes;
  if (has_same_classes && std::ranges::all_of(head, fits)) head.clear();

  detail::NamedTensors weights = checkpoint.weights;
  // PyTorch's batch norms count their steps, which changes no result.
  std::erase_if(weights,
                [](const auto& each) { return each.first.ends_with(".num_batches_tracked"); });
  for (const std::string& name : head) {
    weights.erase(name);
    std::erase_if(specs, [&](const detail::StoredSpec& spec) { return spec.name == name; });
  }
  detail::check_same_layout(weights, specs, "model");
  for (const auto& [name, tensor] : weights) trainer.set_parameter(name, tensor);
  return head;
}

void restore(Trainer& trainer, Loader& loader, const Checkpoint& checkpoint) {
  if (checkpoint.loader_state.empty()) {
    detail::fail<UsageError>("checkpoint: it has no loader state; restore the trainer alone");
  }
  detail::check_fits(trainer, checkpoint);
  loader.restore(checkpoint.loader_state);
  detail::set_all(trainer, checkpoint);
}

}  // namespace headrace
