#include "training/model/layers/axis_mlp.h"

#include <optional>
#include <utility>

#include "src/base/core/elements.h"
#include "training/model/layers/layer_norm.h"

namespace headrace::detail {
namespace {

struct LineLayerPlan {
  std::size_t outputs = 0;
  /// The weight's place among the node's parameters. The bias follows it.
  std::size_t weight = 0;
  bool has_bias = false;

  LineLayer in(const NodePass& pass) const {
    return {pass.parameter(weight).matrix(), has_bias ? pass.weights(weight + 1) : nullptr};
  }

  LineLayerGradients gradients(const NodePass& pass) const {
    return {pass.parameter_gradient(weight),
            has_bias ? pass.parameter_gradient(weight + 1) : GradientPlace{}};
  }
};

class AxisMlpOperation final : public LayerOperation {
 public:
  /// The shape of the node's input.
  Grid grid{};
  DenseAxis axis = DenseAxis::channels;
  std::optional<LayerNormOperation> norm{};
  std::optional<LineLayerPlan> hidden{};
  Activation activation = Activation::none;
  LineLayerPlan last{};
  bool adds_input = false;

  double cost(const PlanNode& node, const PlanNode* first_input) const override {
    const double inputs = grid.length(axis);
    const double weights =
        hidden ? hidden->outputs * (inputs + last.outputs) : inputs * last.outputs;
    return 3 * weights * grid.lines(axis) + LayerOperation::cost(node, first_input);
  }

  std::size_t kept_floats(std::size_t examples) const override {
    return kept_by_norm(examples) +
           AxisMlp::room_to_keep(grid.lines(axis), hidden ? hidden->outputs : 0, examples);
  }

  void forward(const NodePass& pass) const override {
    pass.backend().grids().axis_mlp(in(pass), pass.input(), pass.output().data);
  }

  /// The parameters' gradients too, while a line's values are in the cache.
  void to_inputs(const NodePass& pass) const override {
    AxisMlpGradients to{.input = pass.input_gradient(), .last = last.gradients(pass)};
    if (norm) to.norm = {pass.parameter_gradient(0), pass.parameter_gradient(1)};
    if (hidden) to.hidden = hidden->gradients(pass);
    pass.backend().grids().axis_mlp_gradients(in(pass), pass.input(), pass.gradient().data, to);
  }

 private:
  std::size_t kept_by_norm(std::size_t examples) const {
    return norm ? norm->kept_floats(examples) : 0;
  }

  AxisMlp in(const NodePass& pass) const {
    return {.grid = grid,
            .axis = axis,
            .norm = norm ? norm->in(pass) : LayerNorm{},
            .hidden = hidden ? hidden->in(pass) : LineLayer{},
            .activation = activation,
            .last = last.in(pass),
            .adds_input = adds_input,
            .kept = pass.kept() + kept_by_norm(pass.examples())};
  }
};

/// The input's operation, if it is one of these and its reader may change it.
template <typename Operation>
const Operation* joinable(Planner& planner, PlannedInput input) {
  if (!input.is_only_reader) return nullptr;
  return dynamic_cast<const Operation*>(planner.node(input.node).operation.get());
}

}  // namespace

std::size_t plan_line_layer(Planner& planner, PlannedInput input, const LineLayerSpec& layer) {
  const Grid grid = planner.node(input.node).grid();
  const auto* before = joinable<AxisMlpOperation>(planner, input);
  const auto* norm = joinable<LayerNormOperation>(planner, input);
  std::size_t place = input.node;
  auto mlp = std::make_shared<AxisMlpOperation>();
  mlp->grid = grid;
  mlp->axis = layer.axis;
  if (before != nullptr && before->axis == layer.axis && !before->hidden && !before->adds_input) {
    *mlp = *before;
    mlp->hidden = before->last;
    mlp->activation = std::exchange(planner.node(place).activation, Activation::none);
  } else if (norm != nullptr && planner.node(place).activation == Activation::none) {
    mlp->norm = *norm;
  } else {
    place = planner.add_after(input.node, nullptr);
  }
  PlanNode& node = planner.node(place);
  mlp->last = {static_cast<std::size_t>(layer.shape[0]), node.parameters.size(), layer.has_bias};
  const Grid output = grid.with_length(layer.axis, mlp->last.outputs);
  node.width = element_count(with_rows(output.patches, with_rows(output.channels, {})));
  node.patches = output.patches;
  node.operation = std::move(mlp);
  planner.add_dense_parameters(place, layer.name, layer.shape, layer.has_bias);
  return place;
}

bool join_residual(Planner& planner, PlannedInput branch, std::size_t skipped) {
  const auto* before = joinable<AxisMlpOperation>(planner, branch);
  PlanNode& node = planner.node(branch.node);
  if (before == nullptr || before->adds_input) return false;
  if (node.inputs[0] != skipped || node.activation != Activation::none) return false;
  auto mlp = std::make_shared<AxisMlpOperation>(*before);
  mlp->adds_input = true;
  node.operation = std::move(mlp);
  return true;
}

}  // namespace headrace::detail
