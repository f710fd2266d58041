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

/// Whether they are named as those of `wide_deep`: "wide.weight", beside some of the group "deep".
bool are_wide_and_deep(const std::vector<ParameterSpec>& parameters);

/// `groups`, with FTRL for the wide part of such a model where they give that no optimizer.
std::vector<ParameterGroup> with_usual_groups(const std::vector<ParameterSpec>& parameters,
                                              std::vector<ParameterGroup> groups);

/// How each parameter learns, with the usual groups. A group that is repeated, holds nothing or has
/// a bad multiplier is a `UsageError`.
std::vector<Learning> assign_groups(const std::vector<ParameterSpec>& parameters,
                                    const TrainerOptions& options);

}  // namespace headrace::detail
