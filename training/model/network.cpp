#include "training/model/network.h"

#include <algorithm>
#include <utility>

#include "headrace/random.h"
#include "src/base/core/elements.h"

namespace headrace::detail {

using NodeKind = PlanNode::Kind;

Network::Network(NetworkPlan plan, const std::vector<Learning>& learning, Backend& backend,
                 std::uint64_t seed, std::size_t stage)
    : plan_(std::move(plan)),
      backend_(backend),
      seed_(seed),
      parameters_(plan_.parameters.size()),
      is_held_(plan_.nodes.size()) {
  for (std::size_t place = 0; place < plan_.nodes.size(); ++place) {
    const PlanNode& node = plan_.nodes[place];
    const bool is_own = node.stage == stage && node.kind != NodeKind::input;
    // The loss writes the output's gradient in any case.
    bool is_needed = place + 1 == plan_.nodes.size();
    for (const std::optional<std::size_t> each : {node.weight, node.bias}) {
      if (!each) continue;
      is_needed = is_needed || learning[*each].rate_multiplier != 0;
      if (!is_own) continue;
      parameters_[*each].emplace(plan_.parameters[*each], learning[*each], backend, seed);
    }
    for (const std::size_t input : node.inputs) {
      is_needed = is_needed || needs_gradient_[input];
      if (is_own && plan_.nodes[input].kind != NodeKind::input) is_held_[input] = true;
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
  pass.capacity = examples;
}

void Network::forward(NetworkPass& pass) {
  reserve(pass);
  for (NetworkPass::NodeValues& values : pass.nodes) values.has_gradient = false;
  for (const std::size_t place : forward_order_) forward_node(place, pass);
}

ConstMatrix Network::outputs(const NetworkPass& pass) const {
  return values_of(plan_.nodes.size() - 1, pass);
}

void Network::forward_node(std::size_t place, NetworkPass& pass) {
  const PlanNode& node = plan_.nodes[place];
  const Matrix output = values_of(place, pass);
  const Ending ending{node.bias ? parameter(*node.bias).trainable().weights : nullptr,
                      node.activation, pass.nodes[place].sums.get()};
  if (node.kind == NodeKind::dense) {
    backend_.dense(parameter(*node.weight).matrix(), output_of(node.inputs[0], pass), ending,
                   output);
    return;
  }
  if (node.kind == NodeKind::embedding) {
    backend_.embed(parameter(*node.weight).matrix(), pass.batch.inputs[node.source], node.pooling,
                   output);
  } else if (node.kind == NodeKind::dropout && pass.step) {
    backend_.dropout(Phase::forward, mask_of(place, pass), output_of(node.inputs[0], pass),
                     Write::replace, output);
  } else {
    std::size_t row = 0;
    for (const std::size_t input : node.inputs) {
      const ConstMatrix part = output_of(input, pass);
      if (node.kind == NodeKind::concat || row == 0) {
        backend_.copy(Phase::forward, part, Write::replace, output.some_rows(row, part.rows));
      } else {
        backend_.copy(Phase::forward, part, Write::add, output);
      }
      row += part.rows;
    }
  }
  if (ending.bias != nullptr || ending.activation != Activation::none) {
    backend_.finish(ending, output);
  }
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

void Network::backward_to_parameters(const NetworkPass& pass) {
  for (const std::size_t place : backward_order_) node_to_parameters(place, pass, {});
}

void Network::node_to_inputs(std::size_t place, NetworkPass& pass) {
  const PlanNode& node = plan_.nodes[place];
  if (node.activation != Activation::none && !node.is_slope_fused) {
    backend_.activation_gradient(slope_of(place, pass), gradient_of(place, pass));
  }
  const ConstMatrix gradient = gradient_of(place, pass);
  std::size_t next_row = 0;
  for (const std::size_t input : node.inputs) {
    const std::size_t width = plan_.nodes[input].width;
    const std::size_t row = next_row;
    if (node.kind == NodeKind::concat) next_row += width;
    if (!needs_gradient_[input]) continue;
    const Matrix result = gradient_of(input, pass);
    const bool is_first = !std::exchange(pass.nodes[input].has_gradient, true);
    const Write write = is_first ? Write::replace : Write::add;
    if (node.kind == NodeKind::dense) {
      const Slope slope = plan_.nodes[input].is_slope_fused ? slope_of(input, pass) : Slope{};
      backend_.dense_input_gradient(parameter(*node.weight).matrix(), gradient, slope, write,
                                    result);
    } else if (node.kind == NodeKind::dropout && pass.step) {
      backend_.dropout(Phase::backward, mask_of(place, pass), gradient, write, result);
    } else {
      backend_.copy(Phase::backward, gradient.some_rows(row, width), write, result);
    }
  }
}

void Network::node_to_parameters(std::size_t place, const NetworkPass& pass,
                                 const BackwardOptions& options) {
  const PlanNode& node = plan_.nodes[place];
  const ConstMatrix gradient = gradient_of(place, pass);
  if (learns(node.bias)) {
    const auto [values, write] = parameter(*node.bias).next_gradient();
    backend_.bias_gradient(gradient, write, values);
    if (options.on_gradient != nullptr) (*options.on_gradient)(parameter(*node.bias));
  }
  if (!learns(node.weight)) return;
  Parameter& weight = parameter(*node.weight);
  if (node.kind == NodeKind::embedding) {
    const SourceView& ids = pass.batch.inputs[node.source];
    const RowGradient rows = weight.next_rows(ids.ids.size());
    if (options.only_pass_of != nullptr && weight.spec().is_sparse) {
      weight.drop_gradient();
      backend_.embedding_update(gradient, ids, node.pooling, rows,
                                weight.rule(*options.only_pass_of), weight.trainable());
    } else {
      backend_.embedding_gradient(gradient, ids, node.pooling, rows);
    }
  } else if (options.only_pass_of != nullptr) {
    backend_.dense_update(gradient, output_of(node.inputs[0], pass),
                          weight.rule(*options.only_pass_of), weight.trainable());
  } else {
    const ConstMatrix input = output_of(node.inputs[0], pass);
    const auto [values, write] = weight.next_gradient();
    backend_.dense_weight_gradient(gradient, input, write,
                                   Matrix::row_major(values, node.width, input.rows));
  }
  if (options.on_gradient != nullptr) (*options.on_gradient)(weight);
}

std::span<const std::span<float>> Network::complete_gradients() {
  gradients_.clear();
  for (std::optional<Parameter>& each : parameters_) {
    if (each && each->has_gradient()) gradients_.push_back(each->complete_gradient());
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

ConstMatrix Network::output_of(std::size_t place, const NetworkPass& pass) const {
  const PlanNode& node = plan_.nodes[place];
  if (node.kind != NodeKind::input) return values_of(place, pass);
  const float* features = pass.batch.inputs[node.source].values.data();
  return ConstMatrix::row_major(features, pass.batch.examples, node.width).transposed();
}

Slope Network::slope_of(std::size_t place, const NetworkPass& pass) const {
  const Activation activation = plan_.nodes[place].activation;
  const NetworkPass::NodeValues& values = pass.nodes[place];
  return {activation, slope_needs_sums(activation) ? values.sums.get() : values.output.get()};
}

DropoutMask Network::mask_of(std::size_t place, const NetworkPass& pass) const {
  Random random(seed_, "dropout", {.position = *pass.step, .occurrence = place});
  return {random(), plan_.nodes[place].dropout_rate,
          static_cast<std::uint32_t>(pass.first_example)};
}

bool Network::learns(std::optional<std::size_t> place) const {
  return place && !parameter(*place).is_frozen();
}

}  // namespace headrace::detail
