#include "training/metrics.h"

#include <algorithm>

#include "src/core/fail.h"

namespace headrace::detail {
namespace {

/// The chance that a positive scores above a negative, a tie counting half.
std::optional<double> area_under_curve(std::vector<float> negatives,
                                       const std::vector<float>& positives) {
  if (negatives.empty() || positives.empty()) return std::nullopt;
  std::ranges::sort(negatives);
  double wins = 0;
  for (const float score : positives) {
    const auto ties = std::ranges::equal_range(negatives, score);
    wins += (ties.begin() - negatives.begin()) + 0.5 * ties.size();
  }
  return wins / negatives.size() / positives.size();
}

}  // namespace

Evaluation summarise(const Measurements& measurements) {
  const Tally& tally = measurements.tally;
  if (tally.examples == 0) fail<UsageError>("trainer: there are no examples to evaluate on");
  const auto& [negatives, positives] = measurements.margins;
  return {.loss = tally.loss / tally.examples,
          .examples = tally.examples,
          .accuracy = static_cast<double>(tally.correct) / tally.examples,
          .auc = area_under_curve(negatives, positives)};
}

}  // namespace headrace::detail
