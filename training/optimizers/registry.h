#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <variant>

#include "training/optimizers/adam.h"
#include "training/optimizers/sgd.h"

namespace headrace::detail {

/// One step of any optimizer. A rule in this list is known to optimizer text and to every back end.
using UpdateRule = std::variant<SgdRule, AdamRule>;

inline std::size_t states_of(const UpdateRule& rule) {
  return std::visit([](const auto& chosen) { return chosen.states(); }, rule);
}

/// What an `Optimizer` holds.
struct OptimizerDescription {
  std::string text{};
  /// The rule for a step, counted from 1.
  std::function<UpdateRule(std::uint64_t)> rule{};
};

}  // namespace headrace::detail
