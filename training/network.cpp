#include "training/network.h"

#include <cmath>
#include <span>

#include "headrace/random.h"
#include "src/core/elements.h"

namespace headrace::detail {

Trainable Parameter::trainable() const {
  Trainable result{.weights = weights.get()};
  for (std::size_t state = 0; state < most_states; ++state) {
    result.states[state] = states[state].get();
  }
  return result;
}

Network::Network(const Graph& graph, Backend& backend, const NetworkOptions& options)
    : backend_(backend) {
  std::vector<std::size_t> node_of_layer;
  for (const Layer& layer : graph.layers) {
    switch (layer.kind) {
      case Layer::Kind::input:
        node_of_layer.push_back(nodes_.size());
        nodes_.push_back({.width = options.inputs});
        break;
      case Layer::Kind::dense:
        node_of_layer.push_back(nodes_.size());
        add_dense(layer, node_of_layer[layer.inputs[0]], options);
        break;
      case Layer::Kind::relu:
        // In every model a ReLU is the only reader of a dense layer, so it joins that product.
        node_of_layer.push_back(node_of_layer[layer.inputs[0]]);
        nodes_[node_of_layer.back()].activation = Activation::relu;
        break;
    }
  }
}

void Network::add_dense(const Layer& layer, std::size_t input, const NetworkOptions& options) {
  const std::size_t width = layer.width.value_or(options.outputs);
  nodes_.push_back({.width = width, .input = input, .weight = parameters_.size()});
  const auto outputs = static_cast<std::int64_t>(width);
  const auto inputs = static_cast<std::int64_t>(nodes_[input].width);
  add_parameter(layer.name + ".weight", {outputs, inputs}, inputs, options);
  add_parameter(layer.name + ".bias", {outputs}, inputs, options);
}

void Network::add_parameter(std::string name, Shape shape, std::size_t inputs,
                            const NetworkOptions& options) {
  const std::size_t count = element_count(shape);
  Parameter parameter{std::move(name), std::move(shape), backend_.allocate(count)};
  for (Buffer& state : std::span(parameter.states).first(options.states)) {
    state = backend_.allocate(count);
  }
  // The distribution of PyTorch's nn.Linear, for weights and biases alike.
  const double bound = 1 / std::sqrt(inputs);
  Random random(options.seed, "initial " + parameter.name, {});
  std::vector<float> values(count);
  for (float& value : values) value = (2 * random.uniform() - 1) * bound;
  backend_.upload(values, parameter.weights.get());
  parameters_.push_back(std::move(parameter));
}

void Network::reserve(std::size_t examples) {
  if (examples <= capacity_) return;
  for (Node& node : std::span(nodes_).subspan(1)) {
    node.output = backend_.allocate(node.width * examples);
    node.gradient = backend_.allocate(node.width * examples);
  }
  capacity_ = examples;
}

ConstMatrix Network::forward(const DeviceBatch& batch) {
  reserve(batch.features.columns);
  features_ = batch.features;
  for (const Node& node : std::span(nodes_).subspan(1)) {
    backend_.dense(by_input(node, parameters_[node.weight].weights),
                   parameters_[node.weight + 1].weights.get(), input_of(node), node.activation,
                   by_example(node, node.output));
  }
  const Node& last = nodes_.back();
  const Matrix logits = by_example(last, last.output);
  backend_.softmax_cross_entropy(logits, batch.labels, 1.0F / logits.columns,
                                 by_example(last, last.gradient));
  return logits;
}

template <typename Use>
void Network::backward(const Use& use) {
  for (std::size_t place = nodes_.size() - 1; place > 0; --place) {
    const Node& node = nodes_[place];
    // Nothing learns from the gradient by the features.
    if (node.input != 0) {
      const Node& input = nodes_[node.input];
      backend_.dense_input_gradient(by_input(node, parameters_[node.weight].weights),
                                    by_example(node, node.gradient), input_of(node),
                                    input.activation, by_example(input, input.gradient));
    }
    use(node);
  }
}

void Network::update(const UpdateRule& rule) {
  backward([&](const Node& node) {
    backend_.dense_update(by_example(node, node.gradient), input_of(node), rule,
                          parameters_[node.weight].trainable(),
                          parameters_[node.weight + 1].trainable());
  });
}

void Network::store_gradients() {
  for (Parameter& parameter : parameters_) {
    if (!parameter.gradient) parameter.gradient = backend_.allocate(element_count(parameter.shape));
  }
  backward([&](const Node& node) {
    backend_.dense_parameter_gradients(by_example(node, node.gradient), input_of(node),
                                       by_input(node, parameters_[node.weight].gradient),
                                       parameters_[node.weight + 1].gradient.get());
  });
}

Matrix Network::by_example(const Node& node, const Buffer& buffer) const {
  return Matrix::row_major(buffer.get(), node.width, features_.columns);
}

Matrix Network::by_input(const Node& node, const Buffer& buffer) const {
  return Matrix::row_major(buffer.get(), node.width, nodes_[node.input].width);
}

ConstMatrix Network::input_of(const Node& node) const {
  if (node.input == 0) return features_;
  return by_example(nodes_[node.input], nodes_[node.input].output);
}

}  // namespace headrace::detail
