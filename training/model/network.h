#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "src/base/core/function_ref.h"
#include "training/backend/backend.h"
#include "training/model/parameter.h"
#include "training/model/plan.h"

namespace headrace::detail {

/// One batch, or part of one, on its way through a network. Several may be under way at once.
struct NetworkPass {
  struct NodeValues {
    Buffer output{};
    /// Before the activation, if its slope needs them.
    Buffer sums{};
    /// The operation's own.
    Buffer kept{};
    /// Null where no parameter would learn from it.
    Buffer gradient{};
    bool has_gradient = false;
  };

  /// In the back end's memory.
  BatchView batch{};
  /// The training step that it belongs to; without one, dropout does nothing.
  std::optional<std::uint64_t> step{};
  /// The place of its first example in that step's whole batch, and the size of that batch.
  std::size_t first_example = 0;
  std::size_t step_examples = 0;

  // The network's own.
  std::vector<NodeValues> nodes{};
  std::size_t capacity = 0;
};

struct BackwardOptions {
  /// If the pass is all that this step learns from, and nothing clips it, dense layers' weights and
  /// sparse tables are updated at once and store no gradient.
  const UpdateStep* only_pass_of = nullptr;
  /// Called for each parameter that learns, as soon as the pass has added to its gradient.
  const FunctionRef<void(Parameter&)>* on_gradient = nullptr;
};

/// One stage of a plan on a back end: its parameters, and the passes through them.
class Network {
 public:
  /// `learning` has an entry for each of the plan's parameters. `backend` must outlive the network.
  Network(NetworkPlan plan, const std::vector<Learning>& learning, Backend& backend,
          std::uint64_t seed, std::size_t stage = 0);

  const NetworkPlan& plan() const { return plan_; }
  Backend& backend() const { return backend_; }
  std::uint64_t seed() const { return seed_; }

  /// By its place in the plan; it must belong to this stage.
  const Parameter& parameter(std::size_t place) const { return *parameters_[place]; }
  Parameter& parameter(std::size_t place) { return *parameters_[place]; }

  /// Whether a parameter learns from a node's gradient.
  bool needs_gradient(std::size_t place) const { return needs_gradient_[place]; }

  /// Makes room for the pass's batch. It allocates only for one larger than any that it has had.
  void reserve(NetworkPass& pass) const;

  /// A node's output or gradient, whether it is this stage's or an earlier one's that this reads.
  Matrix values_of(std::size_t place, const NetworkPass& pass) const;
  Matrix gradient_of(std::size_t place, const NetworkPass& pass) const;
  Slope slope_of(std::size_t place, const NetworkPass& pass) const;

  /// Computes this stage's nodes; those that it reads from earlier stages must be in place.
  void forward(NetworkPass& pass);

  /// The last node's values.
  ConstMatrix outputs(const NetworkPass& pass) const;

  /// Follows `forward`: adds to the back end's tally, and starts the gradient of `scale` times the
  /// summed loss.
  void loss(Loss loss, float scale, NetworkPass& pass);

  /// Follows `loss`: adds to the parameters' gradients.
  void backward(NetworkPass& pass, const BackwardOptions& options = {});

  /// The two halves of `backward`. The second may follow long after the first, but before `update`.
  void backward_to_inputs(NetworkPass& pass);
  void backward_to_parameters(NetworkPass& pass);

  /// Follows a step's last backward pass, and returns the values of all that has been gathered,
  /// but for running averages.
  std::span<const std::span<float>> complete_gradients();

  /// Follows `complete_gradients`: applies the gradients, and drops them.
  void update(const UpdateStep& step);

  void drop_gradients();

 private:
  void node_to_inputs(std::size_t place, NetworkPass& pass);
  void node_to_parameters(std::size_t place, NetworkPass& pass, const BackwardOptions& options);
  Matrix by_example(std::size_t place, const Buffer& buffer, const NetworkPass& pass) const;

  NetworkPlan plan_;
  Backend& backend_;
  std::uint64_t seed_;
  /// The places of other stages' parameters are empty.
  std::vector<std::optional<Parameter>> parameters_;
  std::vector<bool> needs_gradient_;
  /// The nodes that it computes, those with a gradient from the last to the first, and all that it
  /// keeps values for.
  std::vector<std::size_t> forward_order_;
  std::vector<std::size_t> backward_order_;
  std::vector<bool> is_held_;
  std::vector<std::span<float>> gradients_;
};

}  // namespace headrace::detail
