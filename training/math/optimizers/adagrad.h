#pragma once

#include <cmath>

#include "headrace/optimizers.h"
#include "training/math/optimizers/rule.h"

namespace headrace::detail {

class AdagradRule {
 public:
  using Options = AdagradOptions;
  static constexpr std::string_view name = "adagrad";
  static constexpr auto state_names = std::to_array<std::string_view>({"sum"});

  static std::vector<OptimizerSetting> settings(Options& options) {
    return {{"learning_rate", &options.learning_rate},
            {"initial_accumulator", &options.initial_accumulator},
            {"epsilon", &options.epsilon, Allowed::positive},
            {"weight_decay", &options.weight_decay}};
  }

  AdagradRule(const Options& options, const UpdateStep& step)
      : learning_rate_(options.learning_rate * step.rate_factor),
        initial_accumulator_(options.initial_accumulator),
        epsilon_(options.epsilon),
        weight_decay_(options.weight_decay) {}

  static constexpr std::size_t states() { return 1; }
  float first_state() const { return initial_accumulator_; }

  HEADRACE_ANY_DEVICE void operator()(float& weight, float gradient, State& state) const {
    float& squares = state[0];
    gradient += weight_decay_ * weight;
    squares += gradient * gradient;
    weight -= learning_rate_ * gradient / (std::sqrt(squares) + epsilon_);
  }

 private:
  float learning_rate_;
  float initial_accumulator_;
  float epsilon_;
  float weight_decay_;
};

}  // namespace headrace::detail
