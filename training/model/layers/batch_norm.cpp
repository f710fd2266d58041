#include "src/base/core/elements.h"
#include "training/model/layers/text.h"
#include "training/model/operation.h"
#include "training/model/planner.h"

namespace headrace {
namespace detail {
namespace {

class BatchNormOperation final : public LayerOperation {
 public:
  BatchNormOperation(const Grid& grid, float epsilon) : grid_(grid), epsilon_(epsilon) {}

  std::size_t kept_floats(std::size_t /*examples*/) const override { return 2 * grid_.channels; }

  void forward(const NodePass& pass) const override {
    pass.backend().grids().batch_norm(in(pass), pass.input(), pass.output().data);
  }

  void to_inputs(const NodePass& pass) const override {
    const BatchNormGradients to{
        {pass.input_gradient(), pass.parameter_gradient(weight), pass.parameter_gradient(bias)},
        pass.parameter_gradient(running_mean),
        pass.parameter_gradient(running_variance),
        -pass.share_of_step()};
    pass.backend().grids().batch_norm_gradients(in(pass), pass.input(), pass.gradient().data, to);
  }

 private:
  enum Which : std::size_t { weight, bias, running_mean, running_variance };

  BatchNorm in(const NodePass& pass) const {
    // One value has no variance, and an epoch's last batch may well be that short.
    const bool measures = pass.is_training() && !pass.parameter(running_mean).is_frozen() &&
                          grid_.patches * pass.examples() > 1;
    return {.grid = grid_,
            .epsilon = epsilon_,
            .weight = pass.weights(weight),
            .bias = pass.weights(bias),
            .measures = measures,
            .means = measures ? pass.kept() : pass.weights(running_mean),
            .variances = measures ? pass.kept() + grid_.channels : pass.weights(running_variance)};
  }

  Grid grid_;
  float epsilon_;
};

std::size_t plan_batch_norm(const BatchNormOptions& options, Planner& planner,
                            const PlannedLayer& layer) {
  const std::size_t input = planner.computed(layer.inputs[0].node);
  const Grid grid = planner.node(input).grid();
  const std::size_t place =
      planner.add_after(input, std::make_shared<BatchNormOperation>(grid, options.epsilon));
  const auto add = [&](const char* suffix, double centre, std::optional<double> momentum) {
    planner.add_parameter(place, {.name = layer.name + suffix,
                                  .shape = with_rows(grid.channels, {}),
                                  .centre = centre,
                                  .momentum = momentum});
  };
  add(".weight", 1, std::nullopt);
  add(".bias", 0, std::nullopt);
  add(".running_mean", 0, options.momentum);
  add(".running_var", 1, options.momentum);
  return place;
}

}  // namespace

Layer read_batch_norm(const LayerCall& call) {
  const BatchNormOptions usual;
  return layers::batch_norm(*call.before,
                            {call.arguments.number("epsilon", usual.epsilon),
                             call.arguments.number("momentum", usual.momentum), call.word("name")});
}

}  // namespace detail

Layer layers::batch_norm(const Layer& layer, const BatchNormOptions& options) {
  using namespace detail;
  if (!(options.momentum >= 0 && options.momentum <= 1)) {
    fail<UsageError>("batch_norm: the momentum must be from 0 to 1, not {}", options.momentum);
  }
  std::vector<std::string> arguments = epsilon_arguments("batch_norm", options.epsilon);
  if (options.momentum != BatchNormOptions().momentum) {
    arguments.push_back("momentum=" + number_text(options.momentum));
  }
  return linked({.call = "batch_norm",
                 .arguments = arguments,
                 .name = options.name,
                 .plan = std::bind_front(plan_batch_norm, options)},
                {layer});
}

}  // namespace headrace
