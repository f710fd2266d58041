#include "training/execution/stages/placement.h"

#include <algorithm>
#include <limits>

#include "src/base/core/fail.h"
#include "training/model/groups.h"
#include "training/model/operation.h"

namespace headrace::detail {
namespace {

/// A node's work for one example, in multiplications.
double node_cost(const PlanNode& node, const NetworkPlan& plan) {
  return node.operation->cost(node, node.inputs.empty() ? nullptr : &plan.nodes[node.inputs[0]]);
}

/// Cuts the nodes, in their order, so that the costliest stage costs the least.
void balance(std::size_t stages, NetworkPlan& plan) {
  std::vector<PlanNode*> nodes;
  std::vector<double> cost_before{0};
  for (PlanNode& node : plan.nodes) {
    if (node.is_input()) continue;
    nodes.push_back(&node);
    cost_before.push_back(cost_before.back() + node_cost(node, plan));
  }
  if (nodes.size() < stages) {
    fail<UsageError>(
        "stages: the model has too few layers for {} stages; it has {}, not counting activations",
        stages, nodes.size());
  }
  struct Cut {
    double worst = std::numeric_limits<double>::infinity();
    std::size_t first = 0;
  };
  // For a number of stages and a number of nodes: the best cost, and where the last stage starts.
  std::vector best(stages + 1, std::vector<Cut>(nodes.size() + 1));
  best[0][0].worst = 0;
  for (std::size_t count = 1; count <= stages; ++count) {
    for (std::size_t end = 1; end <= nodes.size(); ++end) {
      for (std::size_t first = 0; first < end; ++first) {
        const double worst =
            std::max(best[count - 1][first].worst, cost_before[end] - cost_before[first]);
        if (worst < best[count][end].worst) best[count][end] = {worst, first};
      }
    }
  }
  std::size_t end = nodes.size();
  for (std::size_t count = stages; count > 0; end = best[count--][end].first) {
    for (std::size_t at = best[count][end].first; at < end; ++at) nodes[at]->stage = count - 1;
  }
}

/// The stage that the placement asks for each parameter, if any.
std::vector<std::optional<std::size_t>> asked_stages(const StageOptions& options,
                                                     const NetworkPlan& plan) {
  std::vector<std::optional<std::size_t>> asked(plan.parameters.size());
  // The map lists a name before the longer ones that start with it, so those win.
  for (const auto& [name, device] : options.placement) {
    const auto found = std::ranges::find(options.devices, device);
    if (found == options.devices.end()) {
      fail<UsageError>("stages: '{}' is placed on {}, which is not one of the stages' devices",
                       name, device);
    }
    check_holds_a_parameter("stages: the layer", name, plan.parameters);
    for (std::size_t place = 0; place < asked.size(); ++place) {
      if (group_holds(name, plan.parameters[place])) asked[place] = found - options.devices.begin();
    }
  }
  return asked;
}

void place_by_hand(const StageOptions& options, NetworkPlan& plan) {
  const std::vector<std::optional<std::size_t>> asked = asked_stages(options, plan);
  const std::size_t last = options.devices.size() - 1;
  for (PlanNode& node : plan.nodes) {
    for (const std::size_t input : node.inputs) {
      node.stage = std::max(node.stage, plan.nodes[input].stage);
    }
    if (&node == &plan.nodes.back()) node.stage = last;
    bool is_fixed = false;
    for (const std::size_t parameter : node.parameters) {
      if (!asked[parameter]) continue;
      const std::size_t stage = *asked[parameter];
      if (stage < node.stage || (is_fixed && stage != node.stage)) {
        const char* reason = is_fixed                      ? "its layer's weight is on"
                             : &node == &plan.nodes.back() ? "the model's output must be on"
                                                           : "it reads a layer on the later";
        fail<UsageError>("stages: '{}' cannot be on {}, since {} {}",
                         plan.parameters[parameter].name, options.devices[stage], reason,
                         options.devices[node.stage]);
      }
      node.stage = stage;
      is_fixed = true;
    }
  }
  // Layers without parameters have no names, and join their first reader.
  std::vector<std::size_t> first_reader(plan.nodes.size(), last);
  for (std::size_t place = plan.nodes.size(); place-- > 0;) {
    PlanNode& node = plan.nodes[place];
    if (!node.is_input() && node.parameters.empty()) node.stage = first_reader[place];
    for (const std::size_t input : node.inputs) {
      first_reader[input] = std::min(first_reader[input], node.stage);
    }
  }
}

}  // namespace

void place_on_stages(const StageOptions& options, NetworkPlan& plan) {
  if (options.placement.empty()) {
    balance(options.devices.size(), plan);
  } else {
    place_by_hand(options, plan);
  }
  std::vector<bool> is_used(options.devices.size());
  for (const PlanNode& node : plan.nodes) {
    if (!node.is_input()) is_used[node.stage] = true;
    for (const std::size_t input : node.inputs) {
      // What an activation's slope needs stays on its own stage.
      if (plan.nodes[input].stage != node.stage) plan.nodes[input].is_slope_fused = false;
    }
  }
  for (std::size_t stage = 0; stage < is_used.size(); ++stage) {
    if (is_used[stage]) continue;
    fail<UsageError>("stages: the placement leaves {} without a layer", options.devices[stage]);
  }
}

}  // namespace headrace::detail
