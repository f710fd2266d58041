#pragma once

#include <span>

#include "headrace/transformers.h"
#include "src/image/view.h"

namespace headrace::detail {

/// How one axis is padded: which input each output repeats. For `constant`, that is the edge, which
/// the caller then paints over.
struct PaddedAxis {
  /// Where the inputs lie among the outputs.
  Range place;
  PadMode mode = PadMode::constant;

  int input_of(int output) const;

  /// The inputs that some outputs repeat.
  Range inputs_for(Range outputs) const;

  /// Writes the input of each output from `first_output` on.
  void nearest_inputs(int first_output, std::span<int> inputs) const;
};

}  // namespace headrace::detail
