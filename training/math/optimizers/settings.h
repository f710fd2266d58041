#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "src/base/text/arguments.h"
#include "training/math/optimizers/rule.h"

namespace headrace::detail {

/// Overwrites those that `arguments` give.
void read_settings(const std::vector<OptimizerSetting>& settings, Arguments& arguments);

/// A value that is not allowed is a `UsageError` from `optimizer`.
void check_settings(std::string_view optimizer, const std::vector<OptimizerSetting>& settings);

/// A call with the learning rate, which comes first, and the others that differ from `usual`.
std::string settings_text(std::string_view optimizer, const std::vector<OptimizerSetting>& settings,
                          const std::vector<OptimizerSetting>& usual);

}  // namespace headrace::detail
