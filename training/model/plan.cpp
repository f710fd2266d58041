#include "training/model/plan.h"

#include <cmath>

#include "src/base/core/elements.h"
#include "src/base/core/named.h"

namespace headrace::detail {
namespace {

class NetworkPlanner {
 public:
  NetworkPlanner(const Graph& graph, const Schema& schema, std::size_t outputs)
      : schema_(schema), outputs_(outputs), readers_(graph.size()) {
    for (const GraphLayer& layer : graph) {
      for (const std::size_t input : layer.inputs) ++readers_[input];
    }
    for (const GraphLayer& layer : graph) node_of_layer_.push_back(add_layer(layer));
    computed(node_of_layer_.back());
  }

  NetworkPlan take() { return std::move(plan_); }

 private:
  using Kind = PlanNode::Kind;

  /// Returns the node that gives the layer's output.
  std::size_t add_layer(const GraphLayer& layer) {
    const LayerSpec& spec = layer.spec;
    std::vector<std::size_t> inputs;
    inputs.reserve(layer.inputs.size());
    for (const std::size_t input : layer.inputs) inputs.push_back(node_of_layer_[input]);
    const bool is_only_reader = inputs.size() == 1 && readers_[layer.inputs[0]] == 1;
    switch (spec.kind) {
      case LayerSpec::Kind::input:
        plan_.inputs.emplace_back(spec, schema_);
        return add({.width = *plan_.inputs.back().length(), .source = plan_.inputs.size() - 1});
      case LayerSpec::Kind::embedding:
        return add_embedding(spec);
      case LayerSpec::Kind::dense:
        plan_.nodes[inputs[0]].is_slope_fused = is_only_reader;
        return add_dense(spec, inputs[0]);
      case LayerSpec::Kind::concat:
        return add_concat(inputs);
      case LayerSpec::Kind::add:
        return add_sum(inputs);
      case LayerSpec::Kind::dropout:
        return add({.kind = Kind::dropout,
                    .width = width_of(inputs[0]),
                    .inputs = {computed(inputs[0])},
                    .dropout_rate = spec.dropout_rate});
      case LayerSpec::Kind::bias:
      case LayerSpec::Kind::activation:
        break;
    }
    return add_ending(spec, inputs[0], is_only_reader);
  }

  std::size_t add_embedding(const LayerSpec& spec) {
    const ModelInput& ids = plan_.inputs.emplace_back(spec, schema_);
    const EmbeddingOptions& options = spec.embedding;
    const std::size_t width = options.width > 0 ? options.width : outputs_;
    return add({.kind = Kind::embedding,
                .width = element_count(with_rows(ids.length().value_or(1), with_rows(width, {}))),
                .source = plan_.inputs.size() - 1,
                .weight = add_parameter({.name = spec.name + ".weight",
                                         .shape = with_rows(ids.rows(), with_rows(width, {})),
                                         .draw = ParameterSpec::Draw::normal,
                                         .spread = options.initial_deviation,
                                         .is_table = true,
                                         .is_sparse = options.sparse}),
                .pooling = options.pooling});
  }

  std::size_t add_dense(const LayerSpec& spec, std::size_t input) {
    const std::size_t width = spec.dense.width > 0 ? spec.dense.width : outputs_;
    // The distribution of PyTorch's nn.Linear, for weights and biases alike.
    const double bound = 1 / std::sqrt(width_of(input));
    PlanNode node{.kind = Kind::dense, .width = width, .inputs = {input}};
    node.weight = add_parameter({.name = spec.name + ".weight",
                                 .shape = with_rows(width, with_rows(width_of(input), {})),
                                 .spread = bound});
    if (spec.dense.bias) node.bias = add_bias(spec.name, width, bound);
    return add(node);
  }

  std::size_t add_concat(const std::vector<std::size_t>& inputs) {
    std::size_t width = 0;
    for (const std::size_t input : inputs) width += width_of(input);
    // Concatenating a layer with itself again and again would overflow the widths.
    element_count(with_rows(width, {}));
    return add({.kind = Kind::concat, .width = width, .inputs = inputs});
  }

  std::size_t add_sum(const std::vector<std::size_t>& inputs) {
    for (const std::size_t input : inputs) {
      if (width_of(input) == width_of(inputs[0])) continue;
      fail<UsageError>("trainer: add needs equal widths, but its terms have {} and {}",
                       width_of(inputs[0]), width_of(input));
    }
    return add({.kind = Kind::add, .width = width_of(inputs[0]), .inputs = inputs});
  }

  /// A bias or an activation joins the node before it if it can, and otherwise a copy of that.
  std::size_t add_ending(const LayerSpec& spec, std::size_t input, bool is_only_reader) {
    const PlanNode& before = plan_.nodes[input];
    const bool is_bias = spec.kind == LayerSpec::Kind::bias;
    const bool can_join = is_only_reader && before.kind != Kind::input &&
                          before.activation == Activation::none && !(is_bias && before.bias);
    const std::size_t place = can_join ? input : add_sum({input});
    PlanNode& node = plan_.nodes[place];
    node.activation = spec.activation;
    if (is_bias) node.bias = add_bias(spec.name, node.width, 0);
    return place;
  }

  /// The node, or a copy of it if it is an input, whose values lie as the batch has them.
  std::size_t computed(std::size_t node) {
    return plan_.nodes[node].kind == Kind::input ? add_sum({node}) : node;
  }

  std::size_t add(PlanNode node) {
    plan_.nodes.push_back(std::move(node));
    return plan_.nodes.size() - 1;
  }

  std::size_t add_bias(const std::string& layer, std::size_t width, double bound) {
    return add_parameter({.name = layer + ".bias", .shape = with_rows(width, {}), .spread = bound});
  }

  std::size_t add_parameter(ParameterSpec parameter) {
    if (find_named(plan_.parameters, parameter.name) != nullptr) {
      fail<UsageError>("trainer: two parameters are called '{}'; give their layers other names",
                       parameter.name);
    }
    plan_.parameters.push_back(std::move(parameter));
    return plan_.parameters.size() - 1;
  }

  std::size_t width_of(std::size_t node) const { return plan_.nodes[node].width; }

  const Schema& schema_;
  std::size_t outputs_;
  std::vector<std::size_t> readers_;
  std::vector<std::size_t> node_of_layer_;
  NetworkPlan plan_;
};

void mark_deep_parameters(NetworkPlan& plan) {
  const std::vector<PlanNode>& nodes = plan.nodes;
  std::vector<bool> follows_weights(nodes.size());
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    for (const std::size_t input : nodes[node].inputs) {
      if (nodes[input].weight || follows_weights[input]) follows_weights[node] = true;
    }
  }
  std::vector<bool> precedes_weights(nodes.size());
  for (std::size_t node = nodes.size(); node-- > 0;) {
    for (const std::size_t input : nodes[node].inputs) {
      if (nodes[node].weight || precedes_weights[node]) precedes_weights[input] = true;
    }
    for (const std::optional<std::size_t>& parameter : {nodes[node].weight, nodes[node].bias}) {
      if (parameter)
        plan.parameters[*parameter].is_deep = follows_weights[node] || precedes_weights[node];
    }
  }
}

}  // namespace

NetworkPlan plan_network(const Graph& graph, const Schema& schema,
                         std::optional<std::size_t> outputs) {
  NetworkPlan plan = NetworkPlanner(with_names(graph), schema, outputs.value_or(1)).take();
  const std::size_t width = plan.nodes.back().width;
  if (outputs && width != *outputs) {
    fail<UsageError>("trainer: the model has {} outputs, but its loss needs {} for these targets",
                     width, *outputs);
  }
  mark_deep_parameters(plan);
  return plan;
}

}  // namespace headrace::detail
