#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "training/backend.h"
#include "training/parameter.h"
#include "training/plan.h"

namespace headrace::detail {

/// One batch, or part of one, on its way through a network. Several may be under way at once.
struct NetworkPass {
  struct NodeValues {
    Buffer output{};
    /// Before the activation, if its slope needs them.
    Buffer sums{};
    /// Null where no parameter would learn from it.
    Buffer gradient{};
    bool has_gradient = false;
  };

  /// In the back end's memory.
  BatchView batch{};
  /// The training step that it belongs to; without one, dropout does nothing.
  std::optional<std::uint64_t> step{};
  /// The place of its first example in that step's whole batch.
  std::size_t first_example = 0;

  // The network's own.
  std::vector<NodeValues> nodes{};
  std::size_t capacity = 0;
};

/// A plan on a back end: its parameters, and the passes through them.
class Network {
 public:
  /// `learning` has an entry for each parameter. `backend` must outlive the network.
  Network(NetworkPlan plan, const std::vector<Learning>& learning, Backend& backend,
          std::uint64_t seed);

  const NetworkPlan& plan() const { return plan_; }
  const std::vector<Parameter>& parameters() const { return parameters_; }

  /// Computes the outputs. It allocates only for a batch larger than any that the pass has had.
  ConstMatrix forward(NetworkPass& pass);

  /// Follows `forward`: adds to the back end's tally, and starts the gradient of `scale` times the
  /// summed loss.
  void loss(Loss loss, float scale, NetworkPass& pass);

  /// Follows `loss`: adds to the parameters' gradients. If this is all that `only_pass_of` learns
  /// from, and nothing clips it, dense layers' weights are updated at once and store no gradient.
  void backward(NetworkPass& pass, const std::optional<UpdateStep>& only_pass_of = {});

  /// Applies the gradients that have been gathered, and drops them.
  void update(const UpdateStep& step, std::optional<double> max_norm = {});

  void drop_gradients();

 private:
  void reserve(NetworkPass& pass) const;
  void forward_node(std::size_t place, NetworkPass& pass);
  void backward_to_inputs(std::size_t place, NetworkPass& pass);
  void backward_to_parameters(std::size_t place, const NetworkPass& pass,
                              const std::optional<UpdateStep>& only_pass_of);

  Matrix by_example(std::size_t place, const Buffer& buffer, const NetworkPass& pass) const;
  ConstMatrix output_of(std::size_t place, const NetworkPass& pass) const;
  Slope slope_of(std::size_t place, const NetworkPass& pass) const;
  DropoutMask mask_of(std::size_t place, const NetworkPass& pass) const;
  bool learns(std::optional<std::size_t> parameter) const;

  NetworkPlan plan_;
  Backend& backend_;
  std::uint64_t seed_;
  std::vector<Parameter> parameters_;
  /// For each node, whether a parameter learns from its gradient.
  std::vector<bool> needs_gradient_;
  std::vector<std::span<float>> gradients_;
};

}  // namespace headrace::detail
