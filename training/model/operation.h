#pragma once

#include <cstddef>
#include <cstdint>

#include "training/model/network.h"

namespace headrace::detail {

/// What one node sees of one pass. Inputs and parameters go by their order in the node.
class NodePass {
 public:
  NodePass(Network& network, NetworkPass& pass, std::size_t place)
      : network_(network), pass_(pass), place_(place) {}

  Backend& backend() const { return network_.backend(); }
  const PlanNode& node() const { return network_.plan().nodes[place_]; }
  std::size_t examples() const { return pass_.batch.examples; }
  bool is_training() const { return pass_.step.has_value(); }

  /// Its examples' share of those that the step learns from.
  float share_of_step() const { return static_cast<float>(examples()) / pass_.step_examples; }

  const SourceView& source() const { return pass_.batch.inputs[*node().source]; }
  const PlanNode& input_node(std::size_t which = 0) const;

  /// Column-major if it is a source of the batch.
  ConstMatrix input(std::size_t which = 0) const;
  Matrix output() const { return network_.values_of(place_, pass_); }

  /// The node's bias and activation.
  Ending ending() const;

  /// What the forward pass may leave for the backward one: `LayerOperation::kept_floats`.
  float* kept() const { return pass_.nodes[place_].kept.get(); }

  Parameter& parameter(std::size_t which) const {
    return network_.parameter(node().parameters[which]);
  }

  float* weights(std::size_t which) const { return parameter(which).trainable().weights; }

  DropoutMask dropout_mask(double rate) const;

  /// That of the operation's result, before the node's bias and activation.
  ConstMatrix gradient() const { return network_.gradient_of(place_, pass_); }

  /// Whoever asks for one of these places must write to it, if it is wanted.
  GradientPlace input_gradient(std::size_t which = 0) const;
  GradientPlace parameter_gradient(std::size_t which) const;

  /// An input's gradient, as a matrix.
  Matrix in_shape_of_input(GradientPlace place, std::size_t which = 0) const {
    return Matrix::row_major(place.values, input_node(which).width, examples());
  }

  /// The activation of the first input, if this node is to carry the gradient through it.
  Slope input_slope() const;

 private:
  Network& network_;
  NetworkPass& pass_;
  std::size_t place_;
};

/// What a node computes. It is immutable, and serves any number of networks and passes at once.
class LayerOperation {
 public:
  /// Moving a value takes about as long as this many of a matrix product's multiplications.
  static constexpr double move_cost = 16;

  virtual ~LayerOperation() = default;

  /// A step's work for one example, in multiplications.
  virtual double cost(const PlanNode& node, const PlanNode* /*first_input*/) const {
    return 2 * move_cost * static_cast<double>(node.width);
  }

  virtual std::size_t kept_floats(std::size_t /*examples*/) const { return 0; }

  /// If not, the network applies the ending to what `forward` wrote.
  virtual bool applies_ending() const { return false; }

  virtual void forward(const NodePass& pass) const = 0;

  /// The two halves of the backward pass. Either may gather the parameters' gradients, but work in
  /// the second keeps no earlier stage waiting. With `only_pass_of`, it may update them at once.
  virtual void to_inputs(const NodePass& /*pass*/) const {}
  virtual void to_parameters(const NodePass& /*pass*/, const UpdateStep* /*only_pass_of*/) const {}
};

/// Adds its inputs, and so copies a single one.
class SumOperation : public LayerOperation {
 public:
  void forward(const NodePass& pass) const override;
  void to_inputs(const NodePass& pass) const override;
};

}  // namespace headrace::detail
