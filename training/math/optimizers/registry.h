#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "training/math/optimizers/adagrad.h"
#include "training/math/optimizers/adam.h"
#include "training/math/optimizers/ftrl.h"
#include "training/math/optimizers/rms_prop.h"
#include "training/math/optimizers/sgd.h"

namespace headrace::detail {

/// One step of any optimizer. A rule in this list is known to every back end.
using UpdateRule =
    std::variant<SgdRule, AdagradRule, RmsPropRule, AdamRule, FtrlRule<true>, FtrlRule<false>>;

/// Something that an optimizer keeps for each weight.
struct StateSpec {
  std::string_view name{};
  float initial = 0;
};

/// What an `Optimizer` holds.
struct OptimizerDescription {
  std::string text{};
  std::vector<StateSpec> states{};
  std::function<UpdateRule(const UpdateStep&)> rule{};
};

}  // namespace headrace::detail
