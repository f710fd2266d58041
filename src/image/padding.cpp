#include "src/image/padding.h"

#include <algorithm>

namespace headrace::detail {

int PaddedAxis::input_of(int output) const {
  const int length = place.length();
  const int offset = output - place.begin;
  if (offset >= 0 && offset < length) return offset;
  if (mode == PadMode::constant || mode == PadMode::edge || length == 1) {
    return std::clamp(offset, 0, length - 1);
  }
  // There and back again, with or without each edge twice.
  const bool repeats_edge = mode == PadMode::symmetric;
  const int period = 2 * (repeats_edge ? length : length - 1);
  const int phase = (offset % period + period) % period;
  return phase < length ? phase : period - phase - (repeats_edge ? 1 : 0);
}

Range PaddedAxis::inputs_for(Range outputs) const {
  Range inputs{place.length(), 0};
  for (int output = outputs.begin; output < outputs.end; ++output) {
    const int input = input_of(output);
    inputs = {std::min(inputs.begin, input), std::max(inputs.end, input + 1)};
  }
  return inputs;
}

void PaddedAxis::nearest_inputs(int first_output, std::span<int> inputs) const {
  for (int& input : inputs) input = input_of(first_output++);
}

}  // namespace headrace::detail
