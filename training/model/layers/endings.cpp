// A bias or an activation joins the node before it if it can, and otherwise a copy of that.

#include "src/base/core/elements.h"
#include "training/model/layers/text.h"
#include "training/model/planner.h"

namespace headrace {
namespace detail {
namespace {

std::size_t node_to_end(Planner& planner, PlannedInput input, bool is_bias) {
  const PlanNode& before = planner.node(input.node);
  const bool can_join = input.is_only_reader && !before.is_input() &&
                        before.activation == Activation::none && !(is_bias && before.has_bias);
  return can_join ? input.node : planner.add_copy(input.node);
}

std::size_t plan_bias(Planner& planner, const PlannedLayer& layer) {
  planner.expect_vector(layer.inputs[0].node, "bias");
  const std::size_t place = node_to_end(planner, layer.inputs[0], true);
  PlanNode& node = planner.node(place);
  node.has_bias = true;
  planner.add_parameter(place, {.name = layer.name + ".bias", .shape = with_rows(node.width, {})});
  return place;
}

Layer activation_layer(const char* call, Activation activation, const Layer& before) {
  const auto plan = [activation](Planner& planner, const PlannedLayer& layer) {
    const std::size_t place = node_to_end(planner, layer.inputs[0], false);
    planner.node(place).activation = activation;
    return place;
  };
  return linked({.call = call, .plan = plan}, {before});
}

}  // namespace

Layer read_bias(const LayerCall& call) {
  return layers::bias(*call.before, call.word("name"));
}

}  // namespace detail

Layer layers::bias(const Layer& layer, const std::string& name) {
  return detail::linked({.call = "bias", .name = name, .plan = detail::plan_bias}, {layer});
}

Layer layers::relu(const Layer& layer) {
  return detail::activation_layer("relu", detail::Activation::relu, layer);
}

Layer layers::tanh(const Layer& layer) {
  return detail::activation_layer("tanh", detail::Activation::tanh, layer);
}

Layer layers::sigmoid(const Layer& layer) {
  return detail::activation_layer("sigmoid", detail::Activation::sigmoid, layer);
}

Layer layers::gelu(const Layer& layer) {
  return detail::activation_layer("gelu", detail::Activation::gelu, layer);
}

}  // namespace headrace
