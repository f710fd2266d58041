#include "training/model/metrics.h"

#include <algorithm>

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

void add_margins(ConstMatrix logits, const SourceView& targets, Measurements& measurements) {
  for (std::size_t example = 0; example < logits.columns; ++example) {
    const float first = logits.rows == 2 ? *logits.at(0, example) : 0;
    const bool is_second = targets.ids.empty()
                               ? targets.values[2 * example + 1] > targets.values[2 * example]
                               : targets.ids[example] == 1;
    measurements.margins[is_second ? 1 : 0].push_back(*logits.at(logits.rows - 1, example) - first);
  }
}

Evaluation summarise(const Measurements& measurements, bool has_classes) {
  const Tally& tally = measurements.tally;
  if (tally.examples == 0) return {};
  const auto& [negatives, positives] = measurements.margins;
  Evaluation result{.loss = tally.loss / tally.examples,
                    .examples = tally.examples,
                    .auc = area_under_curve(negatives, positives)};
  if (has_classes) result.accuracy = static_cast<double>(tally.correct) / tally.examples;
  return result;
}

}  // namespace headrace::detail
