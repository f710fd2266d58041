#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "headrace/trainer.h"
#include "training/model/parameter.h"

namespace headrace::detail {

/// Whether `name` is the parameter's, or the start of that up to a dot.
bool group_holds(const std::string& name, const ParameterSpec& parameter);

/// Throws a `UsageError` that starts with `subject` if `name` holds none of them.
void check_holds_a_parameter(std::string_view subject, const std::string& name,
                             const std::vector<ParameterSpec>& parameters);

bool is_wide_deep(const Model& model);

/// `groups`, with FTRL for the wide part of `wide_deep` where they give that no optimizer.
std::vector<ParameterGroup> with_usual_groups(const Model& model,
                                              std::vector<ParameterGroup> groups);

/// How each parameter learns. A group that is repeated, holds nothing or has a bad multiplier is a
/// `UsageError`.
std::vector<Learning> assign_groups(const std::vector<ParameterSpec>& parameters,
                                    const TrainerOptions& options);

}  // namespace headrace::detail
