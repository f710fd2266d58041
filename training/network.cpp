#include "training/network.h"

#include <algorithm>
#include <utility>

#include "headrace/random.h"
#include "src/core/elements.h"

namespace headrace::detail {

using NodeKind = PlanNode::Kind;

Network::Network(NetworkPlan plan, const std::vector<Learning>& learning, Backend& backend,
                 std::uint64_t seed)
    : plan_(std::move(plan)), backend_(backend), seed_(seed) {
  parameters_.reserve(plan_.parameters.size());
  for (std::size_t place = 0; place < plan_.parameters.size(); ++place) {
    parameters_.emplace_back(plan_.parameters[place], learning[place], backend, seed);
  }
  for (const PlanNode& node : plan_.nodes) {
    bool is_needed = learns(node.weight) || learns(node.bias);
    for (const std::size_t input : node.inputs) is_needed = is_needed || needs_gradient_[input];
    needs_gradient_.push_back(is_needed);
  }
  // The loss writes the output's in any case.
  needs_gradient_.back() = true;
  gradients_.reserve(parameters_.size());
}

void Network::reserve(NetworkPass& pass) const {
  const std::size_t examples = pass.batch.examples;
  if (examples <= pass.capacity) return;
  pass.nodes.resize(plan_.nodes.size());
  for (std::size_t place = 0; place < plan_.nodes.size(); ++place) {
    const PlanNode& node = plan_.nodes[place];
    if (node.kind == NodeKind::input) continue;
    const std::size_t count = element_count(with_rows(node.width, with_rows(examples, {})));
    pass.nodes[place].output = backend_.allocate(count);
    if (slope_needs_sums(node.activation)) pass.nodes[place].sums = backend_.allocate(count);
    if (needs_gradient_[place]) pass.nodes[place].gradient = backend_.allocate(count);
  }
  pass.capacity = examples;
}

ConstMatrix Network::forward(NetworkPass& pass) {
  reserve(pass);
  for (std::size_t place = 0; place < plan_.nodes.size(); ++place) {
    pass.nodes[place].has_gradient = false;
    if (plan_.nodes[place].kind != NodeKind::input) forward_node(place, pass);
  }
  return output_of(plan_.nodes.size() - 1, pass);
}

void Network::forward_node(std::size_t place, NetworkPass& pass) {
  const PlanNode& node = plan_.nodes[place];
  const Matrix output = by_example(place, pass.nodes[place].output, pass);
  const Ending ending{node.bias ? parameters_[*node.bias].trainable().weights : nullptr,
                      node.activation, pass.nodes[place].sums.get()};
  if (node.kind == NodeKind::dense) {
    backend_.dense(parameters_[*node.weight].matrix(), output_of(node.inputs[0], pass), ending,
                   output);
    return;
  }
  if (node.kind == NodeKind::embedding) {
    backend_.embed(parameters_[*node.weight].matrix(), pass.batch.inputs[node.source], node.pooling,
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
  const std::size_t last = plan_.nodes.size() - 1;
  backend_.loss(loss, output_of(last, pass), pass.batch.targets, scale,
                by_example(last, pass.nodes[last].gradient, pass));
}

void Network::backward(NetworkPass& pass, const std::optional<UpdateStep>& only_pass_of) {
  for (std::size_t place = plan_.nodes.size(); place-- > 0;) {
    const PlanNode& node = plan_.nodes[place];
    if (!needs_gradient_[place]) continue;
    if (node.activation != Activation::none && !node.is_slope_fused) {
      backend_.activation_gradient(slope_of(place, pass),
                                   by_example(place, pass.nodes[place].gradient, pass));
    }
    // The inputs come first, since they need the weights as they were.
    backward_to_inputs(place, pass);
    backward_to_parameters(place, pass, only_pass_of);
  }
}

void Network::backward_to_inputs(std::size_t place, NetworkPass& pass) {
  const PlanNode& node = plan_.nodes[place];
  const ConstMatrix gradient = by_example(place, pass.nodes[place].gradient, pass);
  std::size_t next_row = 0;
  for (const std::size_t input : node.inputs) {
    const std::size_t width = plan_.nodes[input].width;
    const std::size_t row = next_row;
    if (node.kind == NodeKind::concat) next_row += width;
    if (!needs_gradient_[input]) continue;
    const Matrix result = by_example(input, pass.nodes[input].gradient, pass);
    const bool is_first = !std::exchange(pass.nodes[input].has_gradient, true);
    const Write write = is_first ? Write::replace : Write::add;
    if (node.kind == NodeKind::dense) {
      const Slope slope = plan_.nodes[input].is_slope_fused ? slope_of(input, pass) : Slope{};
      backend_.dense_input_gradient(parameters_[*node.weight].matrix(), gradient, slope, write,
                                    result);
    } else if (node.kind == NodeKind::dropout && pass.step) {
      backend_.dropout(Phase::backward, mask_of(place, pass), gradient, write, result);
    } else {
      backend_.copy(Phase::backward, gradient.some_rows(row, width), write, result);
    }
  }
}

void Network::backward_to_parameters(std::size_t place, const NetworkPass& pass,
                                     const std::optional<UpdateStep>& only_pass_of) {
  const PlanNode& node = plan_.nodes[place];
  const ConstMatrix gradient = by_example(place, pass.nodes[place].gradient, pass);
  if (learns(node.bias)) {
    const auto [values, write] = parameters_[*node.bias].next_gradient();
    backend_.bias_gradient(gradient, write, values);
  }
  if (!learns(node.weight)) return;
  Parameter& weight = parameters_[*node.weight];
  if (node.kind == NodeKind::embedding) {
    const SourceView& ids = pass.batch.inputs[node.source];
    backend_.embedding_gradient(gradient, ids, node.pooling, weight.next_rows(ids.ids.size()));
    return;
  }
  const ConstMatrix input = output_of(node.inputs[0], pass);
  if (only_pass_of) {
    backend_.dense_update(gradient, input, weight.rule(*only_pass_of), weight.trainable());
    return;
  }
  const auto [values, write] = weight.next_gradient();
  backend_.dense_weight_gradient(gradient, input, write,
                                 Matrix::row_major(values, node.width, input.rows));
}

void Network::update(const UpdateStep& step, std::optional<double> max_norm) {
  gradients_.clear();
  for (Parameter& parameter : parameters_) {
    if (parameter.has_gradient()) gradients_.push_back(parameter.complete_gradient());
  }
  if (max_norm) backend_.clip(gradients_, *max_norm);
  for (Parameter& parameter : parameters_) {
    if (parameter.has_gradient()) parameter.update(step);
  }
}

void Network::drop_gradients() {
  for (Parameter& parameter : parameters_) parameter.drop_gradient();
}

Matrix Network::by_example(std::size_t place, const Buffer& buffer, const NetworkPass& pass) const {
  return Matrix::row_major(buffer.get(), plan_.nodes[place].width, pass.batch.examples);
}

ConstMatrix Network::output_of(std::size_t place, const NetworkPass& pass) const {
  const PlanNode& node = plan_.nodes[place];
  if (node.kind != NodeKind::input) return by_example(place, pass.nodes[place].output, pass);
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

bool Network::learns(std::optional<std::size_t> parameter) const {
  return parameter && !parameters_[*parameter].is_frozen();
}

}  // namespace headrace::detail
