// The layers that make a grid a vector.

#include "training/model/layers/text.h"
#include "training/model/operation.h"
#include "training/model/planner.h"

namespace headrace {
namespace detail {
namespace {

class MeanPoolOperation final : public LayerOperation {
 public:
  double cost(const PlanNode& /*node*/, const PlanNode* first_input) const override {
    return move_cost * first_input->width;
  }

  void forward(const NodePass& pass) const override {
    pass.backend().grids().mean_pool(pass.input_node().patches, pass.input().data, pass.output());
  }

  void to_inputs(const NodePass& pass) const override {
    const GradientPlace to = pass.input_gradient();
    if (!to.is_wanted()) return;
    pass.backend().grids().mean_pool_gradients(pass.input_node().patches, pass.gradient(), to);
  }
};

std::size_t plan_mean_pool(Planner& planner, const PlannedLayer& layer) {
  const std::size_t input = layer.inputs[0].node;
  const PlanNode& before = planner.node(input);
  if (!before.is_grid()) {
    fail<UsageError>(
        "trainer: mean_pool needs a grid, but gets a vector of {}; put patches before it",
        before.width);
  }
  return planner.add({.operation = std::make_shared<MeanPoolOperation>(),
                      .width = before.grid().channels,
                      .inputs = {input}});
}

std::size_t plan_flatten(Planner& planner, const PlannedLayer& layer) {
  const std::size_t place = planner.add_copy(layer.inputs[0].node);
  planner.node(place).patches = 0;
  return place;
}

}  // namespace
}  // namespace detail

Layer layers::mean_pool(const Layer& layer) {
  return detail::linked({.call = "mean_pool", .plan = detail::plan_mean_pool}, {layer});
}

Layer layers::flatten(const Layer& layer) {
  return detail::linked({.call = "flatten", .plan = detail::plan_flatten}, {layer});
}

}  // namespace headrace
