#include <array>

#include "src/base/core/elements.h"
#include "training/model/layers/axis_mlp.h"
#include "training/model/layers/text.h"
#include "training/model/operation.h"
#include "training/model/planner.h"

namespace headrace {
namespace detail {
namespace {

/// In the order of `DenseAxis`'s values.
constexpr auto axis_names = std::to_array<std::string_view>({"channels", "patches"});

/// On a vector. Its bias is the node's.
class DenseOperation final : public LayerOperation {
 public:
  double cost(const PlanNode& node, const PlanNode* first_input) const override {
    const double products = first_input->is_input() ? 2 : 3;
    return node.width * (products * first_input->width + 2 * move_cost);
  }

  bool applies_ending() const override { return true; }

  void forward(const NodePass& pass) const override {
    pass.backend().dense(pass.parameter(0).matrix(), pass.input(), pass.ending(), pass.output());
  }

  void to_inputs(const NodePass& pass) const override {
    const GradientPlace to = pass.input_gradient();
    if (!to.is_wanted()) return;
    pass.backend().dense_input_gradient(pass.parameter(0).matrix(), pass.gradient(),
                                        pass.input_slope(), to.write, pass.in_shape_of_input(to));
  }

  void to_parameters(const NodePass& pass, const UpdateStep* only_pass_of) const override {
    Parameter& weight = pass.parameter(0);
    if (weight.is_frozen()) return;
    const ConstMatrix input = pass.input();
    if (only_pass_of != nullptr) {
      pass.backend().dense_update(pass.gradient(), input, weight.rule(*only_pass_of),
                                  weight.trainable());
    } else {
      const GradientPlace to = weight.next_gradient();
      pass.backend().dense_weight_gradient(
          pass.gradient(), input, to.write,
          Matrix::row_major(to.values, pass.node().width, input.rows));
    }
  }
};

std::size_t plan_dense(const DenseOptions& options, Planner& planner, const PlannedLayer& layer) {
  const PlannedInput input = layer.inputs[0];
  PlanNode& before = planner.node(input.node);
  const std::size_t width = planner.width_for(options.width);
  const Shape shape = with_rows(width, with_rows(before.grid().length(options.axis), {}));
  if (before.is_grid()) {
    return plan_line_layer(planner, input, {layer.name, options.axis, shape, options.bias});
  }
  if (options.axis == DenseAxis::patches) {
    fail<UsageError>(
        "trainer: dense(axis=patches) needs a grid, but gets a vector of {}; put patches before it",
        before.width);
  }
  before.is_slope_fused = input.is_only_reader;
  const std::size_t place = planner.add({.operation = std::make_shared<DenseOperation>(),
                                         .width = width,
                                         .inputs = {input.node},
                                         .has_bias = options.bias});
  planner.add_dense_parameters(place, layer.name, shape, options.bias);
  return place;
}

}  // namespace

Layer read_dense(const LayerCall& call) {
  Arguments& arguments = call.arguments;
  return layers::dense(
      *call.before, {arguments.integer("width", 0), arguments.flag("bias", true), call.word("name"),
                     arguments.choice<DenseAxis>("axis", axis_names, DenseAxis::channels)});
}

}  // namespace detail

Layer layers::dense(const Layer& layer, const DenseOptions& options) {
  detail::check_width("dense", options.width);
  std::vector<std::string> arguments;
  if (options.width > 0) arguments.push_back(std::to_string(options.width));
  if (!options.bias) arguments.emplace_back("bias=false");
  if (options.axis == DenseAxis::patches) arguments.emplace_back("axis=patches");
  return detail::linked({.call = "dense",
                         .arguments = arguments,
                         .name = options.name,
                         .plan = std::bind_front(detail::plan_dense, options)},
                        {layer});
}

}  // namespace headrace
