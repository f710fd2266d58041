#pragma once

#include <algorithm>
#include <cmath>

#include "headrace/optimizers.h"
#include "training/math/optimizers/rule.h"

namespace headrace::detail {

/// The linear term is kept multiplied by the learning rate, so that a schedule slows the weights
/// down and does not scale them. The usual power is a rule of its own, because a square root
/// vectorises.
template <bool takes_square_root>
class FtrlRule {
 public:
  using Options = FtrlOptions;
  static constexpr std::string_view name = "ftrl";
  static constexpr auto state_names = std::to_array<std::string_view>({"accumulator", "linear"});

  static std::vector<OptimizerSetting> settings(Options& options) {
    return {{"learning_rate", &options.learning_rate, Allowed::positive},
            {"l1", &options.l1},
            {"l2", &options.l2},
            {"l2_shrinkage", &options.l2_shrinkage},
            {"beta", &options.beta},
            {"learning_rate_power", &options.learning_rate_power, Allowed::not_positive},
            {"initial_accumulator", &options.initial_accumulator}};
  }

  FtrlRule(const Options& options, const UpdateStep& step)
      : learning_rate_(options.learning_rate * step.rate_factor),
        threshold_(options.l1 * learning_rate_),
        damping_(2 * options.l2 * learning_rate_ + options.beta),
        shrinkage_(2 * options.l2_shrinkage),
        power_(-options.learning_rate_power),
        initial_accumulator_(options.initial_accumulator) {}

  static constexpr std::size_t states() { return 2; }
  float first_state() const { return initial_accumulator_; }

  HEADRACE_ANY_DEVICE void operator()(float& weight, float gradient, State& state) const {
    float& squares = state[0];
    float& linear = state[1];
    const float old_scale = scale_of(squares);
    squares += gradient * gradient;
    const float scale = scale_of(squares);
    linear += learning_rate_ * (gradient + shrinkage_ * weight) - (scale - old_scale) * weight;
    const float quadratic = scale + damping_;
    const float solution = (std::copysign(threshold_, linear) - linear) / quadratic;
    // A NaN goes through, to show in the loss.
    const float next = std::fabs(linear) <= threshold_ ? 0 : solution;
    weight = quadratic == 0 ? weight : next;
  }

  /// Makes the linear term one whose solution is `weight`.
  void adopt(float weight, State& state) const {
    const float quadratic = scale_of(state[0]) + damping_;
    state[1] = weight == 0 ? std::clamp(state[1], -threshold_, threshold_)
                           : -weight * quadratic - std::copysign(threshold_, weight);
  }

 private:
  HEADRACE_ANY_DEVICE float scale_of(float squares) const {
    return takes_square_root ? std::sqrt(squares) : std::pow(squares, power_);
  }

  float learning_rate_;
  float threshold_;
  float damping_;
  float shrinkage_;
  float power_;
  float initial_accumulator_;
};

}  // namespace headrace::detail
