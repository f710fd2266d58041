#pragma once

#include <cstdint>

#include "headrace/error.h"
#include "headrace/optimizers.h"
#include "src/text/arguments.h"
#include "training/optimizers/rule.h"

namespace headrace::detail {

class SgdRule {
 public:
  using Options = SgdOptions;
  static constexpr std::string_view name = "sgd";

  static Options parse(Arguments& arguments) {
    const Options usual;
    return {.learning_rate = arguments.number("lr", usual.learning_rate),
            .momentum = arguments.number("momentum", usual.momentum),
            .weight_decay = arguments.number("weight_decay", usual.weight_decay),
            .nesterov = arguments.flag("nesterov", usual.nesterov)};
  }

  static std::vector<std::string> arguments(const Options& options) {
    const Options usual;
    std::vector<std::string> result = {"lr=" + number_text(options.learning_rate)};
    add_argument(result, "momentum", options.momentum, usual.momentum);
    add_argument(result, "weight_decay", options.weight_decay, usual.weight_decay);
    if (options.nesterov) result.emplace_back("nesterov=true");
    return result;
  }

  static void check(const Options& options) {
    check_not_negative(name, "the learning rate", options.learning_rate);
    check_fraction(name, "momentum", options.momentum);
    check_not_negative(name, "weight_decay", options.weight_decay);
    if (options.nesterov && options.momentum == 0) {
      throw UsageError("sgd: nesterov needs a momentum, such as 0.9");
    }
  }

  SgdRule(const Options& options, std::uint64_t /*step*/)
      : learning_rate_(options.learning_rate),
        momentum_(options.momentum),
        weight_decay_(options.weight_decay),
        nesterov_(options.nesterov) {}

  constexpr std::size_t states() const { return momentum_ == 0 ? 0 : 1; }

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
