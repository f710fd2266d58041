#pragma once

// A part of a pipeline, as a straight list of steps on one example. Each source lives in a
// numbered slot, and a step changes one slot. The first slots hold the segment's inputs.

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "src/codecs/common/pixel_form.h"
#include "src/stream/batch_operations.h"
#include "src/stream/stage_numbers.h"
#include "src/stream/step.h"

namespace headrace::detail {

enum class Action {
  /// Draws one branch of a `Choice`.
  choose,
  /// Starts a view: fills the slot from the slot `from`.
  copy,
  /// Draws a `GeometricStep`'s moves for an image. Without a step, it only notes the image's size.
  move,
  /// Gives a mask or a depth map the moves that were drawn in the step `from`.
  follow,
  /// Maps boxes or points through the moves of the step `from`, if any, and into the output's form.
  map_coordinates,
  /// Keeps the rows of the boxes that were kept in the step `from`.
  keep_rows,
  /// Runs a `Step`.
  apply,
  /// Runs an `ExampleStep`, which alone changes several slots.
  apply_to_example,
  /// Fills a source's padding in again, by its mask in the slot `from`.
  restore_padding
};

/// One branch of the choice that is drawn in a step.
struct Branch {
  std::size_t step = 0;
  std::size_t number = 0;

  bool operator==(const Branch&) const = default;
};

/// What `Padding` filled a source with, and where.
struct PaddedWith {
  double value = 0;
  std::size_t mask_slot = 0;
  /// How many elements in a row one element of the mask stands for; 0 if they are not in a row.
  std::int64_t run = 1;
};

struct SlotSpec {
  std::size_t slot = 0;
  SourceSpec spec;
};

struct PlacedStep {
  Action action = Action::apply;
  std::shared_ptr<const Operation> operation{};
  std::size_t slot = 0;
  std::optional<std::size_t> from{};
  SourceSpec input{};
  SourceSpec output{};
  /// It runs only for the examples that take this branch.
  std::optional<Branch> branch{};
  /// How many operations of the same name come before it in the pipeline.
  std::uint64_t occurrence = 0;
  /// Its number in `StreamDescription::stages`.
  std::size_t stage = 0;
  /// For `apply_to_example`: what it is given, and what it gives. A move may be given boxes.
  std::vector<SlotSpec> given{};
  std::vector<SlotSpec> results{};
  /// For `map_coordinates`: whether boxes that are left without an area are removed.
  bool loses_rows = false;
  /// For `restore_padding`.
  PaddedWith padding{};

  template <typename Kind>
  const Kind* as() const {
    return dynamic_cast<const Kind*>(operation.get());
  }

  /// The output's spec for a slot that it changes, and otherwise null.
  const SourceSpec* result_in(std::size_t other_slot) const;
};

/// A gate runs its own copy of the steps before it, so that those and the steps after it still
/// fuse.
struct PlacedGate {
  std::shared_ptr<const Gate> gate;
  std::size_t steps_before = 0;
  std::vector<SlotSpec> sources;
  std::size_t stage = 0;
};

struct PlacedBatchStep {
  std::shared_ptr<const BatchStep> step;
  std::uint64_t occurrence = 0;
  Schema output;
  std::size_t stage = 0;
};

/// Where a source is, and what placing the next step needs to know of its past.
struct SourceHistory {
  std::size_t slot = 0;
  /// Whether no step has changed it yet.
  bool is_as_stored = true;
  /// Whether its values are still from 0 to 255, whatever its type.
  bool holds_bytes = false;
  /// Whether it was stored with its channels last, and they are still there.
  bool needs_channels_first = false;
  std::optional<PaddedWith> padding{};
};

/// Its parts are in the order in which they run. Regrouping can wait until after the steps that
/// follow it, because their draws go by an example's position.
struct Segment {
  explicit Segment(const Schema& input);

  /// The first slots, as they are decoded.
  Schema inputs;
  /// For each input, how the pipeline asks for its image files to be decoded, if it does.
  std::vector<std::optional<PixelForm>> forms;
  std::size_t slot_count = 0;
  std::vector<PlacedStep> steps;
  std::vector<PlacedGate> gates;
  /// After the steps.
  Schema schema;
  /// One for each source of `schema`.
  std::vector<SourceHistory> histories;
  std::optional<Grouping> regrouping;
  std::optional<PlacedBatchStep> batch_step;

  /// For one without steps: takes over what is known of the inputs that `earlier` or its batch step
  /// gave.
  void take_histories_from(const Segment& earlier);

  /// The sources of `schema`, with their slots.
  std::vector<SlotSpec> outputs() const;

  /// The steps that lead to a slot's last value, in order, with those before it became a view.
  std::vector<const PlacedStep*> steps_for(std::size_t slot) const;

  /// The input that a slot starts as or is a view of; nothing for a source that a function adds.
  std::optional<std::size_t> input_of(std::size_t slot) const;

  /// After the regrouping, which undoes padding.
  Schema regrouped_schema() const;
};

}  // namespace headrace::detail
