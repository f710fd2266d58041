#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "headrace/evaluation.h"
#include "training/backend/backend.h"

namespace headrace::detail {

class RankGroup;

/// Sums over the examples, for one output of a regression.
struct ErrorSums {
  double examples = 0;
  double absolute_errors = 0;
  double squared_errors = 0;
  double target_mean = 0;
  /// The targets' squared distances from their mean. A plain sum of squares would lose them to
  /// rounding where the targets are far from zero.
  double target_spread = 0;

  ErrorSums& operator+=(const ErrorSums& more);
};

/// What an evaluation has gathered from its batches so far. Nothing in it grows with the square of
/// the number of classes.
struct Measurements {
  Tally tally{};
  /// With two classes: by how much each example's second logit exceeds its first, listed by label.
  /// These rank the examples as probabilities do, but never round to ties at 0 or 1.
  std::array<std::vector<float>, 2> margins{};
  /// The examples of each pair of an actual and a predicted class that has occurred.
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> confusion{};
  /// The examples whose own class came first, second, and so on.
  std::array<std::size_t, 10> places{};
  /// For each output of a regression.
  std::vector<ErrorSums> errors{};
};

/// For classes, scored in the host's memory by a logit each, or by one for the second of two. An
/// example with shares belongs to the class with the largest. In any tie, the lower class wins.
void measure_classes(ConstMatrix logits, const SourceView& targets, Measurements& measurements);

/// For a regression's outputs in the host's memory.
void measure_errors(ConstMatrix outputs, const SourceView& targets, Measurements& measurements);

/// Those of all ranks together, with the same bits on each. It is a joint call.
Measurements joined_measurements(RankGroup& ranks, const Measurements& own);

/// An error of 1 in the model's outputs is `target_unit` in the result. With no examples, all is
/// zero or absent.
Evaluation summarise(const Measurements& measurements, const std::vector<std::string>& classes,
                     double target_unit);

}  // namespace headrace::detail
