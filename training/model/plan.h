#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "headrace/schema.h"
#include "training/math/grids.h"
#include "training/model/graph/graph.h"
#include "training/model/inputs.h"

namespace headrace::detail {

class LayerOperation;

struct ParameterSpec {
  enum class Draw { uniform, normal };

  std::string name{};
  Shape shape{};
  /// The initial weights are within ±`spread` of `centre`, or have that standard deviation.
  Draw draw = Draw::uniform;
  double centre = 0;
  double spread = 0;
  /// Whether its gradient comes as rows, and whether it is applied as such.
  bool is_table = false;
  bool is_sparse = false;
  /// Whether its layer comes before or after another with weights, so that it cannot learn from
  /// zero.
  bool is_deep = false;
  /// Only for a running average, which no optimizer sees: how far a step moves it to the step's
  /// value. Minus that value takes the place of its gradient, and is summed as gradients are.
  std::optional<double> momentum{};
};

/// One or more layers that are computed together, with the bias and the activation that follow.
struct PlanNode {
  /// Null for an input.
  std::shared_ptr<const LayerOperation> operation{};
  /// All of an example's values.
  std::size_t width = 0;
  /// 0 for a vector.
  std::size_t patches = 0;
  /// The earlier nodes that it reads.
  std::vector<std::size_t> inputs{};
  /// An input's or an embedding's place in `NetworkPlan::inputs`.
  std::optional<std::size_t> source{};
  /// Places in `NetworkPlan::parameters`: the operation's own, and then the bias, if there is one.
  std::vector<std::size_t> parameters{};
  bool has_bias = false;
  Activation activation = Activation::none;
  /// Whether the one node that reads it takes its gradient through the activation too.
  bool is_slope_fused = false;
  /// The pipeline stage that computes it, which is never before those of its inputs. An input is
  /// read by whichever stages need it.
  std::size_t stage = 0;

  bool is_input() const { return operation == nullptr; }
  bool is_grid() const { return patches > 0; }
  Grid grid() const { return is_grid() ? Grid{patches, width / patches} : Grid{1, width}; }
};

/// A graph with every width known, for any back end. The last node is the output, and no input.
struct NetworkPlan {
  std::vector<ModelInput> inputs{};
  std::vector<ParameterSpec> parameters{};
  std::vector<PlanNode> nodes{};
  /// The graph's.
  std::string text{};
};

/// `outputs` is the width that the loss needs, if it needs one. Layers that do not fit the schema
/// or one another are a `UsageError`.
NetworkPlan plan_network(const Graph& graph, const Schema& schema,
                         std::optional<std::size_t> outputs);

}  // namespace headrace::detail
