#include "training/model/plan.h"

#include "src/base/core/fail.h"
#include "training/model/planner.h"

namespace headrace::detail {
namespace {

/// Returns the node of the last layer.
std::size_t plan_layers(const Graph& graph, Planner& planner) {
  std::vector<std::size_t> readers(graph.size());
  for (const GraphLayer& layer : graph) {
    for (const std::size_t input : layer.inputs) ++readers[input];
  }
  std::vector<std::size_t> nodes;
  for (const GraphLayer& layer : graph) {
    std::vector<PlannedInput> inputs;
    inputs.reserve(layer.inputs.size());
    for (const std::size_t input : layer.inputs)
      inputs.push_back({nodes[input], readers[input] == 1});
    nodes.push_back(layer.spec.plan(planner, {layer.spec.name, inputs}));
  }
  return nodes.back();
}

bool has_weights(const PlanNode& node) {
  return node.parameters.size() > (node.has_bias ? 1 : 0);
}

void mark_deep_parameters(NetworkPlan& plan) {
  const std::vector<PlanNode>& nodes = plan.nodes;
  std::vector<bool> follows_weights(nodes.size());
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    for (const std::size_t input : nodes[node].inputs) {
      if (has_weights(nodes[input]) || follows_weights[input]) follows_weights[node] = true;
    }
  }
  std::vector<bool> precedes_weights(nodes.size());
  for (std::size_t node = nodes.size(); node-- > 0;) {
    for (const std::size_t input : nodes[node].inputs) {
      if (has_weights(nodes[node]) || precedes_weights[node]) precedes_weights[input] = true;
    }
    for (const std::size_t parameter : nodes[node].parameters) {
      plan.parameters[parameter].is_deep = follows_weights[node] || precedes_weights[node];
    }
  }
}

}  // namespace

NetworkPlan plan_network(const Graph& graph, const Schema& schema,
                         std::optional<std::size_t> outputs) {
  NetworkPlan plan{.text = graph_text(graph)};
  Planner planner(plan, schema, outputs.value_or(1));
  planner.expect_vector(planner.computed(plan_layers(with_names(graph), planner)), "the loss");
  const std::size_t width = plan.nodes.back().width;
  if (outputs && width != *outputs) {
    fail<UsageError>("trainer: the model has {} outputs, but its loss needs {} for these targets",
                     width, *outputs);
  }
  mark_deep_parameters(plan);
  return plan;
}

}  // namespace headrace::detail
