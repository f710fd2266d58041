#pragma once

#include <cmath>

#include "headrace/optimizers.h"
#include "training/math/optimizers/rule.h"

namespace headrace::detail {

class AdamRule {
 public:
  using Options = AdamOptions;
  static constexpr std::string_view name = "adam";
  static constexpr auto state_names = std::to_array<std::string_view>({"exp_avg", "exp_avg_sq"});

  template <typename EitherOptions>
  static std::vector<OptimizerSetting> settings(EitherOptions& options) {
    return {{"learning_rate", &options.learning_rate},
            {"beta1", &options.beta1, Allowed::fraction},
            {"beta2", &options.beta2, Allowed::fraction},
            {"epsilon", &options.epsilon, Allowed::positive},
            {"weight_decay", &options.weight_decay}};
  }

  /// Each step first takes `shrinkage` times the learning rate off each weight.
  AdamRule(const Options& options, const UpdateStep& step, double shrinkage = 0)
      : mean_rate_(1 - options.beta1),
        square_rate_(1 - options.beta2),
        weight_decay_(options.weight_decay) {
    const double rate = options.learning_rate * step.rate_factor;
    const double root_correction = 1 / std::sqrt(1 - std::pow(options.beta2, step.number));
    step_size_ = rate / (1 - std::pow(options.beta1, step.number));
    root_correction_ = root_correction;
    // SparseAdam adds epsilon before it corrects the root, and Adam after.
    epsilon_ = step.is_sparse ? options.epsilon * root_correction : options.epsilon;
    kept_ = 1 - rate * shrinkage;
  }

  static constexpr std::size_t states() { return 2; }
  static constexpr float first_state() { return 0; }

  HEADRACE_ANY_DEVICE void operator()(float& weight, float gradient, State& state) const {
    float& mean = state[0];
    float& mean_square = state[1];
    gradient += weight_decay_ * weight;
    mean += mean_rate_ * (gradient - mean);
    mean_square += square_rate_ * (gradient * gradient - mean_square);
    const float spread = std::sqrt(mean_square) * root_correction_ + epsilon_;
    weight = kept_ * weight - step_size_ * mean / spread;
  }

 private:
  float mean_rate_;
  float square_rate_;
  float weight_decay_;
  float step_size_;
  float root_correction_;
  float epsilon_;
  float kept_;
};

/// Back ends see it as an `AdamRule`.
class AdamWRule : public AdamRule {
 public:
  using Options = AdamWOptions;
  static constexpr std::string_view name = "adamw";

  AdamWRule(const Options& options, const UpdateStep& step)
      : AdamRule({options.learning_rate, options.beta1, options.beta2, options.epsilon}, step,
                 options.weight_decay) {}
};

}  // namespace headrace::detail
