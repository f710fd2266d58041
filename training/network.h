#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/tensor.h"
#include "training/backend.h"
#include "training/graph.h"

namespace headrace::detail {

struct Parameter {
  std::string name{};
  Shape shape{};
  Buffer weights{};
  std::array<Buffer, most_states> states{};
  /// Null until `Network::store_gradients` first needs it.
  Buffer gradient{};

  Trainable trainable() const;
};

struct NetworkOptions {
  std::size_t inputs = 0;
  std::size_t outputs = 0;
  /// The floats that the optimizer keeps for each weight.
  std::size_t states = 0;
  std::uint64_t seed = 1;
};

/// A graph laid out on a back end: its parameters, and one batch's activations and gradients.
class Network {
 public:
  /// `backend` must outlive the network.
  Network(const Graph& graph, Backend& backend, const NetworkOptions& options);

  const std::vector<Parameter>& parameters() const { return parameters_; }

  /// Computes the logits, and the mean loss's gradient by them; the loss goes to the back end's
  /// tally. It allocates only for a batch larger than any before.
  ConstMatrix forward(const DeviceBatch& batch);

  /// Follows `forward`: updates each parameter as soon as the backward pass has done with it.
  void update(const UpdateRule& rule);

  /// Follows `forward`: leaves each parameter as it is, and its gradient beside it.
  void store_gradients();

 private:
  /// A dense layer with the activation that follows it, or the graph's input.
  struct Node {
    std::size_t width = 0;
    /// The node that it reads.
    std::size_t input = 0;
    /// Its weight's place in `parameters_`; the bias comes next.
    std::size_t weight = 0;
    Activation activation = Activation::none;
    Buffer output{};
    /// The loss's gradient by the values before the activation.
    Buffer gradient{};
  };

  void add_dense(const Layer& layer, std::size_t input, const NetworkOptions& options);
  void add_parameter(std::string name, Shape shape, std::size_t inputs,
                     const NetworkOptions& options);
  void reserve(std::size_t examples);

  /// Calls `use(node)` from the output back, when no other node needs that node's weights.
  template <typename Use>
  void backward(const Use& use);

  Matrix by_example(const Node& node, const Buffer& buffer) const;
  Matrix by_input(const Node& node, const Buffer& buffer) const;
  ConstMatrix input_of(const Node& node) const;

  Backend& backend_;
  std::vector<Parameter> parameters_;
  /// The first is the input.
  std::vector<Node> nodes_;
  ConstMatrix features_;
  std::size_t capacity_ = 0;
};

}  // namespace headrace::detail
