// The schedules' lists of actions, played on a clock in which each action has a fixed cost.

#include <algorithm>
#include <map>

#include "tests/support/errors.h"
#include "training/execution/stages/actions.h"

namespace headrace::detail {
namespace {

using ActionKind = StageAction::Kind;

constexpr std::array every_schedule = {
    StageSchedule::gpipe, StageSchedule::one_forward_one_backward, StageSchedule::zero_bubble};

struct ActionCosts {
  int forward;
  int input_gradient;
  int weight_gradient;

  int of(ActionKind kind) const {
    if (kind == ActionKind::forward) return forward;
    if (kind == ActionKind::backward) return input_gradient + weight_gradient;
    return kind == ActionKind::input_gradient ? input_gradient : weight_gradient;
  }
};

std::vector<StageAction> actions_of(StageSchedule schedule, StagePlace place, std::size_t parts) {
  std::vector<StageAction> actions;
  list_actions(schedule, place, parts, actions);
  return actions;
}

/// How long the first stage is idle between its first action and its last; -1 for a deadlock.
int bubble_of(StageSchedule schedule, std::size_t stages, std::size_t parts, ActionCosts costs) {
  // When a stage had passed a micro-batch forward, or back.
  std::map<std::tuple<bool, std::size_t, std::size_t>, int> passed;
  std::vector<int> clocks(stages);
  std::vector<std::size_t> done(stages);
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    for (std::size_t stage = 0; stage < stages; ++stage) {
      const std::vector<StageAction> actions = actions_of(schedule, {stage, stages}, parts);
      for (; done[stage] < actions.size(); ++done[stage], has_moved = true) {
        const auto [kind, part] = actions[done[stage]];
        const bool is_forward = kind == ActionKind::forward;
        const std::size_t from = is_forward ? stage - 1 : stage + 1;
        if (kind != ActionKind::weight_gradient && from < stages) {
          const auto ready = passed.find({is_forward, from, part});
          if (ready == passed.end()) break;
          clocks[stage] = std::max(clocks[stage], ready->second);
        }
        clocks[stage] += costs.of(kind);
        passed.emplace(std::tuple(is_forward, stage, part), clocks[stage]);
      }
    }
  }
  if (passed.size() != 2 * stages * parts) return -1;
  const int work = costs.forward + costs.input_gradient + costs.weight_gradient;
  return std::ranges::max(clocks) - static_cast<int>(parts) * work;
}

TEST(StageSchedules, GPipeAndOneForwardOneBackwardIdleForAWholePassOfEachOtherStage) {
  for (const StageSchedule schedule : std::span(every_schedule).first(2)) {
    for (int stages = 1; stages <= 5; ++stages) {
      for (const int parts : {1, 2, 5, 12}) {
        EXPECT_EQ(bubble_of(schedule, stages, parts, {3, 5, 2}), (stages - 1) * (3 + 5 + 2))
            << to_string(schedule) << ", " << stages << " stages, " << parts << " parts";
      }
    }
  }
}

TEST(StageSchedules, ZeroBubbleFillsPartOfThatWithWeightGradients) {
  for (int stages = 1; stages <= 5; ++stages) {
    for (const int parts : {stages, stages + 1, 12}) {
      EXPECT_EQ(bubble_of(StageSchedule::zero_bubble, stages, parts, {3, 5, 2}),
                (stages - 1) * (3 + 5 - 2));
      EXPECT_EQ(bubble_of(StageSchedule::zero_bubble, stages, parts, {1, 1, 1}), stages - 1);
    }
  }
  // With fewer micro-batches than stages, one micro-batch's way there and back is the limit.
  EXPECT_EQ(bubble_of(StageSchedule::zero_bubble, 4, 1, {3, 5, 2}), 3 * (3 + 5));
}

TEST(StageSchedules, HoldAsManyMicrobatchesAsTheirFormulasSay) {
  for (std::size_t stages = 1; stages <= 5; ++stages) {
    for (std::size_t stage = 0; stage < stages; ++stage) {
      for (const std::size_t parts : {1, 3, 12}) {
        const auto peak = [&](StageSchedule schedule) {
          return peak_live(actions_of(schedule, {stage, stages}, parts));
        };
        EXPECT_EQ(peak(StageSchedule::gpipe), parts);
        EXPECT_EQ(peak(StageSchedule::one_forward_one_backward), std::min(stages - stage, parts));
        EXPECT_EQ(peak(StageSchedule::zero_bubble), std::min(stages, parts));
      }
    }
  }
}

TEST(StageSchedules, HaveNamesThatReadBack) {
  for (const StageSchedule schedule : every_schedule) {
    EXPECT_EQ(parse_stage_schedule(to_string(schedule)), schedule);
  }
  EXPECT_EQ(to_string(StageOptions().schedule), "1f1b");
  EXPECT_ERROR(UsageError, "zero-bubble", parse_stage_schedule("zero_buble"));
}

}  // namespace
}  // namespace headrace::detail
