#pragma once

// Dense layers on a grid. Where nothing else reads what lies between them, a layer norm, two dense
// layers along one axis, the activation between those and the sum with the input become one node.

#include <cstddef>
#include <string>

#include "training/model/planner.h"

namespace headrace::detail {

struct LineLayerSpec {
  std::string name{};
  DenseAxis axis = DenseAxis::channels;
  /// The weight's: the outputs, and then axes that hold the inputs.
  Shape shape{};
  bool has_bias = true;
};

/// Returns the node that gives the layer's output.
std::size_t plan_line_layer(Planner& planner, PlannedInput input, const LineLayerSpec& layer);

/// Makes `branch` add the node `skipped` to its output, if that is what it reads and it can.
bool join_residual(Planner& planner, PlannedInput branch, std::size_t skipped);

}  // namespace headrace::detail
