#include "training/model/step_targets.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "src/base/core/fail.h"
#include "src/base/random/hash.h"

namespace headrace::detail {

StepTargets::StepTargets(const Objective& objective, const TrainerOptions& options)
    : classes_(objective.classes()),
      smoothing_(options.label_smoothing),
      weights_(options.class_weights) {
  if (std::isnan(smoothing_) || smoothing_ < 0 || smoothing_ > 1) {
    fail<UsageError>("trainer: label smoothing must be from 0 to 1, not {}", smoothing_);
  }
  const Loss loss = objective.loss();
  const bool takes_them = loss == Loss::cross_entropy || loss == Loss::binary_cross_entropy;
  if (!takes_them && (smoothing_ > 0 || has_class_weights())) {
    fail<UsageError>("trainer: {} for cross_entropy and binary_cross_entropy, but the loss is {}",
                     smoothing_ > 0 ? "label smoothing is" : "class weights are", to_string(loss));
  }
  if (has_class_weights()) check_weights(objective);
}

void StepTargets::check_weights(const Objective& objective) const {
  if (classes_ == 0) {
    fail<UsageError>(
        "trainer: class weights need one class for each example, but these targets are tags or "
        "probabilities");
  }
  if (weights_.size() != classes_) {
    fail<UsageError>("trainer: expected a weight for each of the {} classes, got {}", classes_,
                     weights_.size());
  }
  for (std::size_t label = 0; label < classes_; ++label) {
    if (std::isfinite(weights_[label]) && weights_[label] >= 0) continue;
    fail<UsageError>("trainer: the weight of the class '{}' must be finite and 0 or more, not {}",
                     objective.class_names()[label], weights_[label]);
  }
  if (std::ranges::max(weights_) == 0) {
    fail<UsageError>("trainer: all class weights are 0, so nothing would be learnt");
  }
}

double StepTargets::weight_of(const BatchView& batch) const {
  if (batch.targets.ids.empty()) return batch.examples;
  double sum = 0;
  for (const std::int64_t label : batch.targets.ids) sum += weights_[label];
  return sum;
}

SourceView StepTargets::prepare(const BatchView& batch, double mean_weight) {
  const SourceView& targets = batch.targets;
  if (batch.examples == 0 || (smoothing_ == 0 && !has_class_weights())) return targets;
  // A step whose examples all weigh nothing has no loss, where PyTorch's would be 0 / 0.
  const double scale = mean_weight > 0 ? 1 / mean_weight : 0;
  // A probability of its own is smoothed as two classes are, yes and no.
  const double even_share = smoothing_ / std::max<std::size_t>(classes_, 2);
  const std::size_t width = classes_ > 0 ? classes_ : targets.values.size() / batch.examples;
  const auto share_of = [&](std::size_t example, std::size_t place) {
    if (targets.ids.empty()) return targets.values[example * width + place];
    return static_cast<std::size_t>(targets.ids[example]) == place ? 1.0F : 0.0F;
  };
  prepared_.resize(batch.examples * width);
  for (std::size_t example = 0; example < batch.examples; ++example) {
    for (std::size_t place = 0; place < width; ++place) {
      const double smoothed = (1 - smoothing_) * share_of(example, place) + even_share;
      const double weight = has_class_weights() ? scale * weights_[place] : 1;
      prepared_[example * width + place] = weight * smoothed;
    }
  }
  return {.values = prepared_};
}

std::uint64_t StepTargets::hash(std::uint64_t so_far) const {
  so_far = hash_bytes(std::as_bytes(std::span(&smoothing_, 1)), so_far);
  return hash_bytes(std::as_bytes(std::span(weights_)), so_far);
}

}  // namespace headrace::detail
