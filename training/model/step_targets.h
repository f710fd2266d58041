#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "headrace/trainer.h"
#include "training/backend/batch_view.h"
#include "training/model/objective.h"

namespace headrace::detail {

/// Puts label smoothing and class weights into the targets that a step learns from. A cross-entropy
/// is linear in the classes' shares, so back ends and stages need to know of neither.
class StepTargets {
 public:
  /// Options that are out of range, or do not suit the objective, are a `UsageError`.
  StepTargets(const Objective& objective, const TrainerOptions& options);

  bool has_class_weights() const { return !weights_.empty(); }

  /// With class weights, what PyTorch divides the batch's summed loss by: the weights of its
  /// examples' classes if it has class numbers, and the number of examples if it has shares.
  double weight_of(const BatchView& batch) const;

  /// The batch's targets, smoothed, weighted, and divided by the `mean_weight` of all the examples
  /// of the step. They last until the next call. Without either option, they are the batch's own.
  SourceView prepare(const BatchView& batch, double mean_weight);

  /// Carries a hash on over the options.
  std::uint64_t hash(std::uint64_t so_far) const;

 private:
  void check_weights(const Objective& objective) const;

  /// None for targets that are each a probability of their own.
  std::size_t classes_;
  double smoothing_;
  std::vector<double> weights_;
  std::vector<float> prepared_;
};

}  // namespace headrace::detail
