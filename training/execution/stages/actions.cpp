#include "training/execution/stages/actions.h"

#include <algorithm>
#include <array>

#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"
#include "training/math/text_names.h"

namespace headrace {
namespace {

constexpr auto stage_schedule_names =
    std::to_array<std::string_view>({"gpipe", "1f1b", "zero-bubble"});

}  // namespace

StageSchedule parse_stage_schedule(std::string_view text) {
  const auto* found = std::ranges::find(stage_schedule_names, detail::printed_name(text));
  if (found == stage_schedule_names.end()) {
    detail::fail<UsageError>("stages: {}",
                             detail::unknown_name("schedule", text, stage_schedule_names));
  }
  return static_cast<StageSchedule>(found - stage_schedule_names.begin());
}

std::string to_string(StageSchedule schedule) {
  return std::string(stage_schedule_names.at(static_cast<std::size_t>(schedule)));
}

namespace detail {

void list_actions(StageSchedule schedule, StagePlace place, std::size_t microbatches,
                  std::vector<StageAction>& actions) {
  using Kind = StageAction::Kind;
  // How many forward passes keep the stage busy until its first gradient is back.
  const std::size_t lead =
      schedule == StageSchedule::gpipe ? microbatches : place.stages - place.stage;
  const bool is_split = schedule == StageSchedule::zero_bubble;
  actions.clear();
  std::size_t forwards = 0;
  std::size_t weights = 0;
  for (std::size_t next = 0; next < microbatches; ++next) {
    while (forwards < std::min(next + lead, microbatches)) {
      actions.push_back({Kind::forward, forwards++});
    }
    actions.push_back({is_split ? Kind::input_gradient : Kind::backward, next});
    // A stage puts off as many weight gradients as it would wait for the stages before it.
    if (is_split && next >= place.stage) actions.push_back({Kind::weight_gradient, weights++});
  }
  while (is_split && weights < microbatches) actions.push_back({Kind::weight_gradient, weights++});
}

std::size_t peak_live(std::span<const StageAction> actions) {
  using Kind = StageAction::Kind;
  std::size_t live = 0;
  std::size_t peak = 1;
  for (const StageAction& action : actions) {
    if (action.kind == Kind::forward) peak = std::max(peak, ++live);
    if (action.kind == Kind::backward || action.kind == Kind::weight_gradient) --live;
  }
  return peak;
}

}  // namespace detail
}  // namespace headrace
