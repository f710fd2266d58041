#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace headrace {

namespace detail {
struct Access;
struct ScheduleDescription;
}  // namespace detail

/// A factor on every learning rate that depends on the step, as an immutable handle. A warm-up of
/// N steps gives them the factors 1/N, 2/N, ... 1, and any decay starts after it.
class LearningRateSchedule {
 public:
  /// The factor is always 1.
  LearningRateSchedule();

  /// The factor for the step that follows `steps_taken` others.
  double factor(std::uint64_t steps_taken) const;

 protected:
  explicit LearningRateSchedule(std::shared_ptr<const detail::ScheduleDescription> impl);

 private:
  friend struct detail::Access;

  std::shared_ptr<const detail::ScheduleDescription> impl_;
};

/// A warm-up, and then the factor 1.
class Warmup : public LearningRateSchedule {
 public:
  explicit Warmup(std::uint64_t steps);
};

struct StepDecayOptions {
  /// The steps between two decays; it must be given.
  std::uint64_t every = 0;
  double factor = 0.1;
  std::uint64_t warmup = 0;
};

/// Multiplies the learning rate by `factor` after each `every` steps that follow the warm-up.
class StepDecay : public LearningRateSchedule {
 public:
  explicit StepDecay(const StepDecayOptions& options);
};

struct CosineDecayOptions {
  /// The steps until `final_factor` holds, the warm-up's included; it must be given.
  std::uint64_t steps = 0;
  double final_factor = 0;
  std::uint64_t warmup = 0;
};

/// Lowers the factor along half a wave of the cosine, after the warm-up.
class CosineDecay : public LearningRateSchedule {
 public:
  explicit CosineDecay(const CosineDecayOptions& options);
};

/// Reads "constant", or text such as "warmup(100)", "step(1000, 0.5)" or "cosine(5000,
/// warmup=100)"; a mistake is a `UsageError` that shows its place. With `total_steps`, "cosine"
/// needs no length of its own. "step_decay" and "cosine_decay" work as names too.
LearningRateSchedule parse_learning_rate_schedule(std::string_view text,
                                                  std::optional<std::uint64_t> total_steps = {});

/// Text that `parse_learning_rate_schedule` reads back, alone, to an equal schedule.
std::string to_string(const LearningRateSchedule& schedule);

}  // namespace headrace
