#pragma once

#include <cmath>

#include "headrace/optimizers.h"
#include "training/math/optimizers/rule.h"

namespace headrace::detail {

class RmsPropRule {
 public:
  using Options = RmsPropOptions;
  static constexpr std::string_view name = "rmsprop";
  static constexpr auto state_names =
      std::to_array<std::string_view>({"square_avg", "momentum_buffer", "grad_avg"});

  static std::vector<OptimizerSetting> settings(Options& options) {
    return {{"learning_rate", &options.learning_rate},
            {"alpha", &options.alpha, Allowed::fraction},
            {"epsilon", &options.epsilon, Allowed::positive},
            {"weight_decay", &options.weight_decay},
            {"momentum", &options.momentum, Allowed::fraction},
            {.name = "centered", .flag = &options.centered}};
  }

  RmsPropRule(const Options& options, const UpdateStep& step)
      : learning_rate_(options.learning_rate * step.rate_factor),
        square_rate_(1 - options.alpha),
        mean_rate_(options.centered ? square_rate_ : 0),
        epsilon_(options.epsilon),
        weight_decay_(options.weight_decay),
        momentum_(options.momentum) {}

  constexpr std::size_t states() const {
    if (mean_rate_ != 0) return 3;
    return momentum_ == 0 ? 1 : 2;
  }
  static constexpr float first_state() { return 0; }

  HEADRACE_ANY_DEVICE void operator()(float& weight, float gradient, State& state) const {
    float& mean_square = state[0];
    float& velocity = state[1];
    float& mean = state[2];
    gradient += weight_decay_ * weight;
    mean_square += square_rate_ * (gradient * gradient - mean_square);
    mean += mean_rate_ * (gradient - mean);
    // Rounding can leave a steady gradient's variance just below zero.
    const float variance = mean_square - mean * mean;
    velocity = momentum_ * velocity + gradient / (std::sqrt(std::fabs(variance)) + epsilon_);
    weight -= learning_rate_ * velocity;
  }

 private:
  float learning_rate_;
  float square_rate_;
  float mean_rate_;
  float epsilon_;
  float weight_decay_;
  float momentum_;
};

}  // namespace headrace::detail
