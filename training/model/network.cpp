#include "training/model/network.h"

#include <algorithm>
#include <utility>

#include "src/base/core/elements.h"
#include "training/model/operation.h"

namespace headrace::detail {

Network::Network(NetworkPlan plan, const std::vector<Learning>& learning, Backend& backend,
                 std::uint64_t seed, std::size_t stage)
    : plan_(std::move(plan)),
      backend_(backend),
      seed_(seed),
      parameters_(plan_.parameters.size()),
      is_held_(plan_.nodes.size()) {
  for (std::size_t place = 0; place < plan_.nodes.size(); ++place) {
    const PlanNode& node = plan_.nodes[place];
    const bool is_own = node.stage == stage && !node.is_input();
    // The loss writes the output's gradient in any case.
    bool is_needed = place + 1 == plan_.nodes.size();
    for (const std::size_t each : node.parameters) {
      is_needed = is_needed || learning[each].rate_multiplier != 0;
      if (is_own) parameters_[each].emplace(plan_.parameters[each], learning[each], backend, seed);
    }
    for (const std::size_t input : node.inputs) {
      is_needed = is_needed || needs_gradient_[input];
      if (is_own && !plan_.nodes[input].is_input()) is_held_[input] = true;
    }
    needs_gradient_.push_back(is_needed);
    is_held_[place] = is_own;
    if (is_own) forward_order_.push_back(place);
    if (is_own && is_needed) backward_order_.push_back(place);
  }
  std::ranges::reverse(backward_order_);
  gradients_.reserve(parameters_.size());
}

void Network::reserve(NetworkPass& pass) const {
  const std::size_t examples = pass.batch.examples;
  if (examples <= pass.capacity) return;
  // The old room goes first, since the device may not hold both.
  pass.capacity = 0;
  pass.nodes.assign(plan_.nodes.size(), {});
  for (std::size_t place = 0; place < plan_.nodes.size(); ++place) {
    if (!is_held_[place]) continue;
    const PlanNode& node = plan_.nodes[place];
    const std::size_t count = element_count(with_rows(node.width, with_rows(examples, {})));
    pass.nodes[place].output = backend_.allocate(count);
    if (slope_needs_sums(node.activation)) pass.nodes[place].sums = backend_.allocate(count);
    if (needs_gradient_[place]) pass.nodes[place].gradient = backend_.allocate(count);
  }
  for (const std::size_t place : forward_order_) {
    const std::size_t count = plan_.nodes[place].operation->kept_floats(examples);
    if (count > 0) pass.nodes[place].kept = backend_.allocate(count);
  }
  pass.capacity = examples;
}

void Network::forward(NetworkPass& pass) {
  reserve(pass);
  for (NetworkPass::NodeValues& values : pass.nodes) values.has_gradient = false;
  for (const std::size_t place : forward_order_) {
    const NodePass own(*this, pass, place);
    const PlanNode& node = own.node();
    node.operation->forward(own);
    const bool has_ending = node.has_bias || node.activation != Activation::none;
    if (has_ending && !node.operation->applies_ending())
      backend_.finish(own.ending(), own.output());
  }
}

ConstMatrix Network::outputs(const NetworkPass& pass) const {
  return values_of(plan_.nodes.size() - 1, pass);
}

void Network::loss(Loss loss, float scale, NetworkPass& pass) {
  backend_.loss(loss, outputs(pass), pass.batch.targets, scale,
                gradient_of(plan_.nodes.size() - 1, pass));
}

void Network::backward(NetworkPass& pass, const BackwardOptions& options) {
  for (const std::size_t place : backward_order_) {
    // The inputs come first, since they need the weights as they were.
    node_to_inputs(place, pass);
    node_to_parameters(place, pass, options);
  }
}

void Network::backward_to_inputs(NetworkPass& pass) {
  for (const std::size_t place : backward_order_) node_to_inputs(place, pass);
}

void Network::backward_to_parameters(NetworkPass& pass) {
  for (const std::size_t place : backward_order_) node_to_parameters(place, pass, {});
}

void Network::node_to_inputs(std::size_t place, NetworkPass& pass) {
  const PlanNode& node = plan_.nodes[place];
  if (node.activation != Activation::none && !node.is_slope_fused) {
    backend_.activation_gradient(slope_of(place, pass), gradient_of(place, pass));
  }
  node.operation->to_inputs(NodePass(*this, pass, place));
}

void Network::node_to_parameters(std::size_t place, NetworkPass& pass,
                                 const BackwardOptions& options) {
  const NodePass own(*this, pass, place);
  const PlanNode& node = own.node();
  if (node.has_bias) {
    const GradientPlace to = own.parameter_gradient(node.parameters.size() - 1);
    if (to.is_wanted()) backend_.bias_gradient(own.gradient(), to.write, to.values);
  }
  node.operation->to_parameters(own, options.only_pass_of);
  if (options.on_gradient == nullptr) return;
  for (std::size_t which = node.parameters.size(); which-- > 0;) {
    if (!own.parameter(which).is_frozen()) (*options.on_gradient)(own.parameter(which));
  }
}

std::span<const std::span<float>> Network::complete_gradients() {
  gradients_.clear();
  for (std::optional<Parameter>& each : parameters_) {
    if (!each || !each->has_gradient() || each->spec().momentum) continue;
    gradients_.push_back(each->complete_gradient());
  }
  return gradients_;
}

void Network::update(const UpdateStep& step) {
  for (std::optional<Parameter>& each : parameters_) {
    if (each && each->has_gradient()) each->update(step);
  }
}

void Network::drop_gradients() {
  for (std::optional<Parameter>& each : parameters_) {
    if (each) each->drop_gradient();
  }
}

Matrix Network::values_of(std::size_t place, const NetworkPass& pass) const {
  return by_example(place, pass.nodes[place].output, pass);
}

Matrix Network::gradient_of(std::size_t place, const NetworkPass& pass) const {
  return by_example(place, pass.nodes[place].gradient, pass);
}

Matrix Network::by_example(std::size_t place, const Buffer& buffer, const NetworkPass& pass) const {
  return Matrix::row_major(buffer.get(), plan_.nodes[place].width, pass.batch.examples);
}

Slope Network::slope_of(std::size_t place, const NetworkPass& pass) const {
  const Activation activation = plan_.nodes[place].activation;
  const NetworkPass::NodeValues& values = pass.nodes[place];
  return {activation, slope_needs_sums(activation) ? values.sums.get() : values.output.get()};
}

}  // namespace headrace::detail
