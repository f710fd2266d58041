#include "training/model/groups.h"

#include <algorithm>

#include "src/base/core/access.h"
#include "src/base/core/named.h"

namespace headrace::detail {
namespace {

void check_group(const ParameterGroup& group, const std::vector<ParameterSpec>& parameters) {
  const double multiplier = group.learning_rate_multiplier;
  if (!(multiplier >= 0 && multiplier <= 1e30)) {
    fail<UsageError>("trainer: the learning-rate multiplier of '{}' must be from 0 to 1e30, not {}",
                     group.name, multiplier);
  }
  check_holds_a_parameter("trainer: the group", group.name, parameters);
}

}  // namespace

bool group_holds(const std::string& name, const ParameterSpec& parameter) {
  return parameter.name == name || parameter.name.starts_with(name + ".");
}

void check_holds_a_parameter(std::string_view subject, const std::string& name,
                             const std::vector<ParameterSpec>& parameters) {
  std::vector<std::string_view> names;
  for (const ParameterSpec& parameter : parameters) {
    if (group_holds(name, parameter)) return;
    names.push_back(parameter.name);
  }
  fail<UsageError>("{} '{}' holds no parameter; the model has {}", subject, name,
                   names.empty() ? "none" : list_text(names));
}

bool is_wide_deep(const Model& model) {
  return to_string(model).starts_with("wide_deep(");
}

std::vector<ParameterGroup> with_usual_groups(const Model& model,
                                              std::vector<ParameterGroup> groups) {
  if (!is_wide_deep(model)) return groups;
  auto nearest = std::ranges::find(groups, "wide.weight", &ParameterGroup::name);
  if (nearest == groups.end()) nearest = std::ranges::find(groups, "wide", &ParameterGroup::name);
  ParameterGroup& wide = nearest != groups.end() ? *nearest : groups.emplace_back();
  if (wide.name.empty()) wide.name = "wide";
  if (!wide.optimizer) wide.optimizer = Ftrl({.learning_rate = 0.1, .l1 = 0.001});
  return groups;
}

std::vector<Learning> assign_groups(const std::vector<ParameterSpec>& parameters,
                                    const TrainerOptions& options) {
  for (const ParameterGroup& group : options.groups) {
    if (find_named(options.groups, group.name) != &group) {
      fail<UsageError>("trainer: two groups are called '{}'", group.name);
    }
    check_group(group, parameters);
  }
  const ParameterGroup rest;
  std::vector<Learning> result;
  for (const ParameterSpec& parameter : parameters) {
    const ParameterGroup* nearest = &rest;
    for (const ParameterGroup& group : options.groups) {
      const bool is_nearer = group.name.size() > nearest->name.size();
      if (is_nearer && group_holds(group.name, parameter)) nearest = &group;
    }
    result.push_back({Access::impl(nearest->optimizer ? *nearest->optimizer : options.optimizer),
                      nearest->learning_rate_multiplier});
  }
  return result;
}

}  // namespace headrace::detail
