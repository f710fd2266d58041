#pragma once

// The steps on boxes, points, their labels and padding. They throw `BadImage`.

#include <vector>

#include "src/plan/workspace.h"

namespace headrace::detail {

/// Carries out a `map_coordinates` step. `image` is what became of the step that it follows, or
/// null. For boxes, `kept` is set to whether each is still there.
Tensor mapped_coordinates(const Tensor& numbers, const PlacedStep& step, const StepState* image,
                          std::vector<bool>& kept);

/// The rows of a source that has one for each box.
Tensor kept_rows(const Tensor& rows, const std::vector<bool>& kept, const SourceSpec& spec);

/// Fills in the elements for which `mask` is zero.
void restore_padding(Tensor& padded, const Tensor& mask, const PaddedWith& padding);

}  // namespace headrace::detail
