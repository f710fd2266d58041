#pragma once

#include "headrace/optimizers.h"
#include "training/math/optimizers/rule.h"

namespace headrace::detail {

class SgdRule {
 public:
  using Options = SgdOptions;
  static constexpr std::string_view name = "sgd";
  static constexpr auto state_names = std::to_array<std::string_view>({"momentum_buffer"});

  static std::vector<OptimizerSetting> settings(Options& options) {
    return {{"learning_rate", &options.learning_rate},
            {"momentum", &options.momentum, Allowed::fraction},
            {"weight_decay", &options.weight_decay},
            {.name = "nesterov", .flag = &options.nesterov}};
  }

  SgdRule(const Options& options, const UpdateStep& step)
      : learning_rate_(options.learning_rate * step.rate_factor),
        momentum_(options.momentum),
        weight_decay_(options.weight_decay),
        nesterov_(options.nesterov) {}

  constexpr std::size_t states() const { return momentum_ == 0 ? 0 : 1; }
  static constexpr float first_state() { return 0; }

  HEADRACE_ANY_DEVICE void operator()(float& weight, float gradient, State& state) const {
    float& velocity = state[0];
    gradient += weight_decay_ * weight;
    velocity = momentum_ * velocity + gradient;
    weight -= learning_rate_ * (nesterov_ ? gradient + momentum_ * velocity : velocity);
  }

 private:
  float learning_rate_;
  float momentum_;
  float weight_decay_;
  bool nesterov_;
};

}  // namespace headrace::detail
