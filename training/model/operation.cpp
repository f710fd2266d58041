#include "training/model/operation.h"

#include <utility>

#include "headrace/random.h"

namespace headrace::detail {

const PlanNode& NodePass::input_node(std::size_t which) const {
  return network_.plan().nodes[node().inputs[which]];
}

ConstMatrix NodePass::input(std::size_t which) const {
  const PlanNode& read = input_node(which);
  if (!read.is_input()) return network_.values_of(node().inputs[which], pass_);
  const float* features = pass_.batch.inputs[*read.source].values.data();
  return ConstMatrix::row_major(features, examples(), read.width).transposed();
}

Ending NodePass::ending() const {
  return {node().has_bias ? weights(node().parameters.size() - 1) : nullptr, node().activation,
          pass_.nodes[place_].sums.get()};
}

DropoutMask NodePass::dropout_mask(double rate) const {
  Random random(network_.seed(), "dropout", {.position = *pass_.step, .occurrence = place_});
  return {random(), rate, static_cast<std::uint32_t>(pass_.first_example)};
}

GradientPlace NodePass::input_gradient(std::size_t which) const {
  const std::size_t place = node().inputs[which];
  if (!network_.needs_gradient(place)) return {};
  NetworkPass::NodeValues& values = pass_.nodes[place];
  return {values.gradient.get(),
          std::exchange(values.has_gradient, true) ? Write::add : Write::replace};
}

GradientPlace NodePass::parameter_gradient(std::size_t which) const {
  return parameter(which).is_frozen() ? GradientPlace{} : parameter(which).next_gradient();
}

Slope NodePass::input_slope() const {
  return input_node().is_slope_fused ? network_.slope_of(node().inputs[0], pass_) : Slope{};
}

void SumOperation::forward(const NodePass& pass) const {
  for (std::size_t term = 0; term < pass.node().inputs.size(); ++term) {
    pass.backend().copy(Phase::forward, pass.input(term), term == 0 ? Write::replace : Write::add,
                        pass.output());
  }
}

void SumOperation::to_inputs(const NodePass& pass) const {
  for (std::size_t term = 0; term < pass.node().inputs.size(); ++term) {
    const GradientPlace to = pass.input_gradient(term);
    if (!to.is_wanted()) continue;
    pass.backend().copy(Phase::backward, pass.gradient(), to.write,
                        pass.in_shape_of_input(to, term));
  }
}

}  // namespace headrace::detail
