#pragma once

#include <span>

#include "src/plan/workspace.h"

namespace headrace::detail {

/// Takes a plan's steps for one example, in two rounds. The first comes before any pixel is read.
/// It takes the steps that can be put off, up to the first on each source that cannot. The second
/// takes the rest.
class StepRunner {
 public:
  StepRunner(const PlacedExample& example, std::span<const PlanInput> inputs,
             std::span<const Loaded> records, ExampleState& state)
      : example_(example), inputs_(inputs), records_(records), state_(state) {}

  void draw(const PlannedStep& step) const;
  void finish(const PlannedStep& step, Scratch& scratch, StageTimer& timer) const;

 private:
  bool is_taken(const PlacedStep& step) const;
  bool try_without_pixels(const PlannedStep& step) const;
  bool is_skipped(const PlacedStep& step) const;
  void block(const PlacedStep& step) const;

  /// Puts off a step that its source admits, after drawing its moves.
  void defer(const PlannedStep& step) const;
  void move(const PlannedStep& step) const;
  void follow(const PlannedStep& step) const;

  void reach_cache_place(std::size_t slot) const;
  void cache_prefix(std::size_t slot, Scratch& scratch, StageTimer& timer) const;

  void apply(const PlacedStep& step, Scratch& scratch, StageTimer& timer) const;
  void apply_to_example(const PlacedStep& step, Scratch& scratch, StageTimer& timer) const;

  /// The number of the input that a slot starts as.
  std::size_t input_in(std::size_t slot) const;
  LazySource& source(std::size_t slot) const { return state_.slots[slot].source; }
  StepCall call(const PlacedStep& step) const { return {example_, step.occurrence, step.input}; }

  const PlacedExample& example_;
  std::span<const PlanInput> inputs_;
  std::span<const Loaded> records_;
  ExampleState& state_;
};

}  // namespace headrace::detail
