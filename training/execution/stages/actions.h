#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "headrace/stages.h"

namespace headrace::detail {

/// One thing that a stage does with one micro-batch.
struct StageAction {
  /// `backward` is the last two at once. `infer` is a forward pass that no backward one follows.
  enum class Kind { infer, forward, backward, input_gradient, weight_gradient };

  Kind kind = Kind::forward;
  std::size_t microbatch = 0;

  bool operator==(const StageAction& other) const = default;
};

struct StagePlace {
  std::size_t stage = 0;
  std::size_t stages = 1;
};

/// Replaces `actions` by a stage's for one batch. Each kind takes the micro-batches in order, so
/// every schedule sums the gradients alike.
void list_actions(StageSchedule schedule, StagePlace place, std::size_t microbatches,
                  std::vector<StageAction>& actions);

/// The most micro-batches whose activations are needed at once.
std::size_t peak_live(std::span<const StageAction> actions);

}  // namespace headrace::detail
