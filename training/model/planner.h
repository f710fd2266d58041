#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "training/model/plan.h"

namespace headrace::detail {

/// What a layer adds itself to. References to nodes last until the next one is added.
class Planner {
 public:
  /// Both must outlive it.
  Planner(NetworkPlan& plan, const Schema& schema, std::size_t outputs)
      : plan_(plan), schema_(schema), outputs_(outputs) {}

  /// A layer's option, where 0 stands for what the loss needs.
  std::size_t width_for(int width) const { return width > 0 ? width : outputs_; }

  PlanNode& node(std::size_t place) { return plan_.nodes[place]; }
  ModelInput& source(std::size_t place) { return plan_.inputs[place]; }

  // These return the new place.
  std::size_t add(PlanNode node);
  std::size_t add_source(const InputLayer& layer);

  /// A node in the shape of the one that it reads.
  std::size_t add_after(std::size_t input, std::shared_ptr<const LayerOperation> operation);
  std::size_t add_copy(std::size_t input);

  /// The node, or a copy of it if it is an input, whose values lie as the batch has them.
  std::size_t computed(std::size_t place) {
    return node(place).is_input() ? add_copy(place) : place;
  }

  /// Gives the parameter to the node.
  void add_parameter(std::size_t place, ParameterSpec parameter);

  /// "NAME.weight" in this shape, and perhaps "NAME.bias", drawn as PyTorch's `nn.Linear` does.
  void add_dense_parameters(std::size_t place, const std::string& name, const Shape& shape,
                            bool has_bias);

  /// Throws a `UsageError` for a node that gives a grid.
  void expect_vector(std::size_t place, std::string_view reader);

 private:
  NetworkPlan& plan_;
  const Schema& schema_;
  std::size_t outputs_;
};

/// As in "3" or "(64, 48)".
std::string node_shape_text(const PlanNode& node);

}  // namespace headrace::detail
