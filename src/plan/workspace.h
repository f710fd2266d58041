#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "src/codecs/jpeg/decoder.h"
#include "src/plan/lazy_source.h"
#include "src/plan/stage_timer.h"
#include "src/plan/stored_source.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// What became of one step, for the example at hand.
struct StepState {
  bool is_done = false;
  /// For a choice that was made.
  std::optional<std::size_t> chosen;
  /// For a move: the image's size before it, and what was drawn.
  Size before;
  Route route;
  /// For a move that is given boxes.
  std::vector<Box> boxes;
  /// For boxes: whether each was kept.
  std::vector<bool> kept;
};

struct SlotState {
  LazySource source;
  /// The input whose elements it is waiting for.
  std::optional<std::size_t> input;
  int reduction = 1;
  /// Whether what comes next for it has to wait for the pixels.
  bool is_blocked = false;
  /// Whether the cache is to keep the result of its first steps.
  bool caches_prefix = false;

  void reset() {
    input.reset();
    reduction = 1;
    is_blocked = caches_prefix = false;
  }
};

/// One example on its way through an `ExamplePlan`. It keeps its memory for the next.
struct ExampleState {
  std::vector<StoredSource> inputs;
  std::vector<SlotState> slots;
  /// Indexed by the steps' numbers in the segment.
  std::vector<StepState> steps;
};

/// What a worker keeps from one example to the next. For one thread at a time.
struct Workspace {
  explicit Workspace(Budget& budget) : scratch(budget, Use::scratch) {}

  Scratch scratch;
  ExampleState example;
  JpegDecoder jpeg;
  StageTimer timer;
};

}  // namespace headrace::detail
