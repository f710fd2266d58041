#include "headrace/schedules.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>

#include "src/base/core/access.h"
#include "training/math/text_names.h"
#include "training/math/whole_numbers.h"

namespace headrace {
namespace detail {

/// What a `LearningRateSchedule` holds.
struct ScheduleDescription {
  std::string text{};
  std::uint64_t warmup = 0;
  /// The factor after so many steps since the warm-up.
  std::function<double(std::uint64_t)> decay = [](std::uint64_t /*steps*/) { return 1.0; };
};

namespace {

using SharedSchedule = std::shared_ptr<const ScheduleDescription>;

void check_steps(std::string_view schedule, std::string_view option, std::uint64_t steps,
                 std::uint64_t least) {
  if (steps >= least && steps <= largest_whole_number) return;
  fail<UsageError>("{}: {} must be from {} to 2^53, not {}", schedule, option, least, steps);
}

/// Checks and prints what the decays have in common: a length, a factor and a warm-up.
SharedSchedule decay_of(std::string_view name, std::pair<std::string_view, std::uint64_t> length,
                        std::pair<std::string_view, double> factor, std::uint64_t warmup,
                        std::function<double(std::uint64_t)> decay) {
  check_steps(name, length.first, length.second, 1);
  check_steps(name, "warmup", warmup, 0);
  if (!(factor.second >= 0 && factor.second <= 1)) {
    fail<UsageError>("{}: {} must be from 0 to 1, not {}", name, factor.first, factor.second);
  }
  std::vector<std::string> arguments = {
      fmt::format("{}={}", length.first, length.second),
      fmt::format("{}={}", factor.first, number_text(factor.second))};
  if (warmup > 0) arguments.push_back(fmt::format("warmup={}", warmup));
  return std::make_shared<const ScheduleDescription>(
      ScheduleDescription{call_text(name, arguments), warmup, std::move(decay)});
}

SharedSchedule warmup_of(std::string text, std::uint64_t steps) {
  return std::make_shared<const ScheduleDescription>(ScheduleDescription{std::move(text), steps});
}

LearningRateSchedule build_schedule(std::string_view name, Arguments& arguments,
                                    std::optional<double> total_steps) {
  if (name == "constant") return {};
  if (name == "warmup") return Warmup(whole_number(arguments, "steps"));
  if (name == "step") {
    return StepDecay({.every = whole_number(arguments, "every"),
                      .factor = arguments.number("factor", StepDecayOptions().factor),
                      .warmup = whole_number(arguments, "warmup", 0)});
  }
  return CosineDecay({.steps = whole_number(arguments, "steps", total_steps),
                      .final_factor = arguments.number("final_factor", 0),
                      .warmup = whole_number(arguments, "warmup", 0)});
}

}  // namespace
}  // namespace detail

LearningRateSchedule::LearningRateSchedule() : impl_(detail::warmup_of("constant", 0)) {}

LearningRateSchedule::LearningRateSchedule(detail::SharedSchedule impl) : impl_(std::move(impl)) {}

double LearningRateSchedule::factor(std::uint64_t steps_taken) const {
  if (steps_taken < impl_->warmup) return (steps_taken + 1.0) / impl_->warmup;
  return impl_->decay(steps_taken - impl_->warmup);
}

Warmup::Warmup(std::uint64_t steps)
    : LearningRateSchedule(detail::warmup_of(fmt::format("warmup(steps={})", steps), steps)) {
  detail::check_steps("warmup", "steps", steps, 1);
}

StepDecay::StepDecay(const StepDecayOptions& options)
    : LearningRateSchedule(detail::decay_of("step", {"every", options.every},
                                            {"factor", options.factor}, options.warmup,
                                            [options](std::uint64_t steps) {
                                              const std::uint64_t decays = steps / options.every;
                                              return std::pow(options.factor, decays);
                                            })) {}

CosineDecay::CosineDecay(const CosineDecayOptions& options)
    : LearningRateSchedule(detail::decay_of(
          "cosine", {"steps", options.steps}, {"final_factor", options.final_factor},
          options.warmup, [options](std::uint64_t steps) {
            const double length = options.steps - options.warmup;
            const double angle = std::numbers::pi * std::min(steps / length, 1.0);
            return std::lerp(options.final_factor, 1.0, (1 + std::cos(angle)) / 2);
          })) {
  if (options.warmup >= options.steps) {
    detail::fail<UsageError>("cosine: the warm-up of {} steps must be shorter than the whole, {}",
                             options.warmup, options.steps);
  }
}

LearningRateSchedule parse_learning_rate_schedule(std::string_view text,
                                                  std::optional<std::uint64_t> total_steps) {
  static constexpr auto names =
      std::to_array<std::string_view>({"constant", "warmup", "step", "cosine"});
  const detail::CallText source{"schedule", text};
  const detail::Call call = detail::with_known_names(detail::parse_call(source));
  if (std::ranges::find(names, call.name) == names.end()) {
    detail::fail_unknown_call(source, call, "schedule", names);
  }
  return detail::Arguments(source, call).build([&](detail::Arguments& arguments) {
    return detail::build_schedule(call.name, arguments, total_steps);
  });
}

std::string to_string(const LearningRateSchedule& schedule) {
  return detail::Access::impl(schedule)->text;
}

}  // namespace headrace
