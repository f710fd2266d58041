#pragma once

#include <cstddef>
#include <memory>

#include "src/image/value_table.h"
#include "src/stream/segment.h"

namespace headrace::detail {

/// How a step can be put off, to be done in one pass with others as the pixels are written.
enum class Fusion { none, moves, looks_up, interleaves, reshapes };

/// A segment's step, with what a plan has worked out about it.
struct PlannedStep {
  /// Null for the place at which the cache keeps the source in `slot`.
  const PlacedStep* placed = nullptr;
  /// Its number in the segment, by which other steps refer to it.
  std::size_t number = 0;
  std::size_t slot = 0;
  /// Whether a later step goes by what it draws.
  bool is_followed = false;
  Fusion fusion = Fusion::none;
  /// For `moves`: whether each pixel that it makes is one of its input's.
  bool keeps_values = false;
  /// Whether it comes before the place at which the cache keeps its source.
  bool is_in_prefix = false;
  /// For `looks_up`: the result for each byte, after this step and those that it extends. For
  /// `interleaves`: the bytes themselves.
  std::shared_ptr<const ValueTable> table{};
  const PlannedStep* extends = nullptr;
};

/// The steps that are put off on one source, but for its moves. They are carried out in this order:
/// the moves, the table, interleaving and reshaping. A step can join them if that order gives what
/// the pipeline's own would.
struct Deferred {
  const PlannedStep* lookup = nullptr;
  const PlannedStep* interleaving = nullptr;
  const PlannedStep* reshaping = nullptr;

  /// The planner's central rule. `byte_channels` is 0 unless the source is of bytes.
  bool admits(const PlannedStep& step, std::int64_t byte_channels) const {
    const bool is_planar = interleaving == nullptr && reshaping == nullptr;
    switch (step.fusion) {
      case Fusion::moves:
        // Blending or filling looked-up values is not the same as looking up the result.
        return is_planar && (lookup == nullptr || step.keeps_values);
      case Fusion::looks_up:
        return step.extends == lookup && step.table->values().shape()[0] == byte_channels;
      case Fusion::interleaves:
        return is_planar && step.table->values().shape()[0] == byte_channels;
      case Fusion::reshapes:
        return reshaping == nullptr;
      case Fusion::none:
        break;
    }
    return false;
  }

  void add(const PlannedStep& step) {
    if (step.fusion == Fusion::looks_up) lookup = &step;
    if (step.fusion == Fusion::interleaves) interleaving = &step;
    if (step.fusion == Fusion::reshapes) reshaping = &step;
  }
};

}  // namespace headrace::detail
