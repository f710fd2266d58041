#pragma once

#include <array>
#include <vector>

#include "headrace/trainer.h"
#include "training/backend/backend.h"

namespace headrace::detail {

/// What an evaluation has gathered from its batches so far.
struct Measurements {
  Tally tally{};
  /// With two classes: by how much each example's second logit exceeds its first, listed by label.
  /// These rank the examples as probabilities do, but never round to ties at 0 or 1.
  std::array<std::vector<float>, 2> margins{};
};

/// For two classes, scored by one logit or two in the host's memory. An example with shares counts
/// for the class with the larger.
void add_margins(ConstMatrix logits, const SourceView& targets, Measurements& measurements);

/// With no examples, all is zero or absent.
Evaluation summarise(const Measurements& measurements, bool has_classes);

}  // namespace headrace::detail
