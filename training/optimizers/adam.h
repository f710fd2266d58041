#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "headrace/error.h"
#include "headrace/optimizers.h"
#include "src/text/arguments.h"
#include "training/optimizers/rule.h"

namespace headrace::detail {

class AdamRule {
 public:
  using Options = AdamOptions;
  static constexpr std::string_view name = "adam";

  static Options parse(Arguments& arguments) {
    const Options usual;
    return {.learning_rate = arguments.number("lr", usual.learning_rate),
            .beta1 = arguments.number("beta1", usual.beta1),
            .beta2 = arguments.number("beta2", usual.beta2),
            .epsilon = arguments.number("eps", usual.epsilon),
            .weight_decay = arguments.number("weight_decay", usual.weight_decay)};
  }

  static std::vector<std::string> arguments(const Options& options) {
    const Options usual;
    std::vector<std::string> result = {"lr=" + number_text(options.learning_rate)};
    add_argument(result, "beta1", options.beta1, usual.beta1);
    add_argument(result, "beta2", options.beta2, usual.beta2);
    add_argument(result, "eps", options.epsilon, usual.epsilon);
    add_argument(result, "weight_decay", options.weight_decay, usual.weight_decay);
    return result;
  }

  static void check(const Options& options) {
    check_not_negative(name, "the learning rate", options.learning_rate);
    check_fraction(name, "beta1", options.beta1);
    check_fraction(name, "beta2", options.beta2);
    check_not_negative(name, "eps", options.epsilon);
    check_not_negative(name, "weight_decay", options.weight_decay);
    // Without it, a weight whose gradient has always been zero would get 0 / 0.
    if (options.epsilon < std::numeric_limits<float>::min()) {
      throw UsageError("adam: eps must be above 0 as a float32, not " +
                       number_text(options.epsilon));
    }
  }

  AdamRule(const Options& options, std::uint64_t step)
      : step_size_(options.learning_rate / (1 - std::pow(options.beta1, step))),
        root_correction_(1 / std::sqrt(1 - std::pow(options.beta2, step))),
        mean_rate_(1 - options.beta1),
        square_rate_(1 - options.beta2),
        epsilon_(options.epsilon),
        weight_decay_(options.weight_decay) {}

  static constexpr std::size_t states() { return 2; }

  HEADRACE_ANY_DEVICE void operator()(float& weight, float gradient, State& state) const {
    float& mean = state[0];
    float& mean_square = state[1];
    gradient += weight_decay_ * weight;
    mean += mean_rate_ * (gradient - mean);
    mean_square += square_rate_ * (gradient * gradient - mean_square);
    weight -= step_size_ * mean / (std::sqrt(mean_square) * root_correction_ + epsilon_);
  }

 private:
  float step_size_;
  float root_correction_;
  float mean_rate_;
  float square_rate_;
  float epsilon_;
  float weight_decay_;
};

}  // namespace headrace::detail
