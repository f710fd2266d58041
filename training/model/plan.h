#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "headrace/schema.h"
#include "training/model/graph/graph.h"
#include "training/model/inputs.h"

namespace headrace::detail {

struct ParameterSpec {
  enum class Draw { uniform, normal };

  std::string name{};
  Shape shape{};
  /// The initial weights are within ±`spread`, or have that standard deviation.
  Draw draw = Draw::uniform;
  double spread = 0;
  /// Whether its gradient comes as rows, and whether it is applied as such.
  bool is_table = false;
  bool is_sparse = false;
  /// Whether its layer comes before or after another with weights, so that it cannot learn from
  /// zero.
  bool is_deep = false;
};

/// A layer with the bias and the activation that follow it.
struct PlanNode {
  /// An `add` of one input is a copy.
  enum class Kind { input, embedding, dense, concat, add, dropout };

  Kind kind = Kind::input;
  std::size_t width = 0;
  /// The earlier nodes that it reads.
  std::vector<std::size_t> inputs{};
  /// An input's or an embedding's place in `NetworkPlan::inputs`.
  std::size_t source = 0;
  /// Places in `NetworkPlan::parameters`.
  std::optional<std::size_t> weight{};
  std::optional<std::size_t> bias{};
  Activation activation = Activation::none;
  /// Whether the one node that reads it takes its gradient through the activation too.
  bool is_slope_fused = false;
  Pooling pooling = Pooling::concat;
  double dropout_rate = 0;
  /// The pipeline stage that computes it, which is never before those of its inputs. An input is
  /// read by whichever stages need it.
  std::size_t stage = 0;
};

/// A graph with every width known, for any back end. The last node is the output, and no input.
struct NetworkPlan {
  std::vector<ModelInput> inputs{};
  std::vector<ParameterSpec> parameters{};
  std::vector<PlanNode> nodes{};
};

/// `outputs` is the width that the loss needs, if it needs one. Layers that do not fit the schema
/// or one another are a `UsageError`.
NetworkPlan plan_network(const Graph& graph, const Schema& schema,
                         std::optional<std::size_t> outputs);

}  // namespace headrace::detail
