#include "training/model/layers/layer_norm.h"

#include "src/base/core/elements.h"
#include "training/model/layers/text.h"
#include "training/model/planner.h"

namespace headrace {
namespace detail {
namespace {

std::size_t plan_layer_norm(double epsilon, Planner& planner, const PlannedLayer& layer) {
  const std::size_t input = planner.computed(layer.inputs[0].node);
  const Grid grid = planner.node(input).grid();
  const std::size_t place =
      planner.add_after(input, std::make_shared<LayerNormOperation>(grid, epsilon));
  const Shape shape = with_rows(grid.channels, {});
  planner.add_parameter(place, {.name = layer.name + ".weight", .shape = shape, .centre = 1});
  planner.add_parameter(place, {.name = layer.name + ".bias", .shape = shape});
  return place;
}

}  // namespace

LayerNorm LayerNormOperation::in(const NodePass& pass) const {
  float* means = pass.kept();
  return {grid_,           epsilon_, pass.weights(0),
          pass.weights(1), means,    means + grid_.patches * pass.examples()};
}

std::size_t LayerNormOperation::kept_floats(std::size_t examples) const {
  // Whole cache lines, for the sake of what may follow.
  return (2 * grid_.patches * examples + 15) / 16 * 16;
}

void LayerNormOperation::forward(const NodePass& pass) const {
  pass.backend().grids().layer_norm(in(pass), pass.input(), pass.output().data);
}

void LayerNormOperation::to_inputs(const NodePass& pass) const {
  pass.backend().grids().layer_norm_gradients(
      in(pass), pass.input(), pass.gradient().data,
      {pass.input_gradient(), pass.parameter_gradient(0), pass.parameter_gradient(1)});
}

Layer read_layer_norm(const LayerCall& call) {
  return layers::layer_norm(
      *call.before,
      {call.arguments.number("epsilon", LayerNormOptions().epsilon), call.word("name")});
}

}  // namespace detail

Layer layers::layer_norm(const Layer& layer, const LayerNormOptions& options) {
  return detail::linked({.call = "layer_norm",
                         .arguments = detail::epsilon_arguments("layer_norm", options.epsilon),
                         .name = options.name,
                         .plan = std::bind_front(detail::plan_layer_norm, options.epsilon)},
                        {layer});
}

}  // namespace headrace
