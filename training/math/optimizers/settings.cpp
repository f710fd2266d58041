#include "training/math/optimizers/settings.h"

#include <limits>

#include "src/base/core/fail.h"
#include "training/math/text_names.h"

namespace headrace::detail {
namespace {

/// What `value` must be, if it is not.
std::string_view unmet_demand(double value, Allowed allowed) {
  using Limits = std::numeric_limits<float>;
  switch (allowed) {
    case Allowed::not_negative:
      return value >= 0 && value <= Limits::max() ? "" : "at least 0 and fit a float32";
    case Allowed::positive:
      return value >= Limits::min() && value <= Limits::max() ? "" : "above 0 and fit a float32";
    case Allowed::not_positive:
      return value <= 0 && value >= Limits::lowest() ? "" : "at most 0 and fit a float32";
    case Allowed::fraction:
      break;
  }
  return value >= 0 && value < 1 ? "" : "at least 0 and less than 1";
}

std::string value_text(const OptimizerSetting& setting) {
  if (setting.number != nullptr) return number_text(*setting.number);
  return *setting.flag ? "true" : "false";
}

}  // namespace

void read_settings(const std::vector<OptimizerSetting>& settings, Arguments& arguments) {
  for (const OptimizerSetting& setting : settings) {
    if (setting.number != nullptr) {
      *setting.number = arguments.number(setting.name, *setting.number);
    } else {
      *setting.flag = arguments.flag(setting.name, *setting.flag);
    }
  }
}

void check_settings(std::string_view optimizer, const std::vector<OptimizerSetting>& settings) {
  for (const OptimizerSetting& setting : settings) {
    if (setting.number == nullptr) continue;
    const std::string_view demand = unmet_demand(*setting.number, setting.allowed);
    if (demand.empty()) continue;
    fail<UsageError>("{}: {} must be {}, not {}", optimizer, setting.name, demand, *setting.number);
  }
}

std::string settings_text(std::string_view optimizer, const std::vector<OptimizerSetting>& settings,
                          const std::vector<OptimizerSetting>& usual) {
  std::vector<std::string> arguments;
  for (std::size_t place = 0; place < settings.size(); ++place) {
    const std::string value = value_text(settings[place]);
    if (place > 0 && value == value_text(usual[place])) continue;
    arguments.push_back(fmt::format("{}={}", printed_name(settings[place].name), value));
  }
  return call_text(optimizer, arguments);
}

}  // namespace headrace::detail
