#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

/// The order in which each stage takes its micro-batches. All give the same weights.
enum class StageSchedule {
  /// Every forward pass, and then every backward pass.
  gpipe,
  /// 1F1B: as idle as GPipe, but no stage holds more micro-batches than there are stages.
  one_forward_one_backward,
  /// ZB-H1: 1F1B whose stages compute weight gradients where they would otherwise wait.
  zero_bubble,
};

/// Reads "gpipe", "1f1b" or "zero-bubble"; anything else is a `UsageError`.
StageSchedule parse_stage_schedule(std::string_view text);
std::string to_string(StageSchedule schedule);

/// Cuts a model into stages, each on a device and a thread of its own, which work on different
/// parts of a batch at once.
struct StageOptions {
  /// One for each stage, in order and all different: "cpu:K" or "cuda:K". None means no stages.
  std::vector<std::string> devices{};
  /// The device for some layers, which are named as in a `ParameterGroup`. Without any, the stages
  /// are balanced by cost.
  std::map<std::string, std::string> placement{};
  /// The parts that each batch is divided into; 0 means four for each stage.
  std::size_t microbatches = 0;
  StageSchedule schedule = StageSchedule::one_forward_one_backward;
  /// Pins the first stage's thread to this CPU core, and each later one to the next core that the
  /// process may use.
  std::optional<int> first_core{};
};

}  // namespace headrace
