#pragma once

#include "src/codecs/jpeg/decoder.h"
#include "src/image/route.h"
#include "src/plan/laps.h"
#include "src/plan/mask_sizes.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// What a worker keeps from one example to the next. For one thread at a time.
struct Workspace {
  explicit Workspace(Budget& budget) : scratch(budget, Use::scratch) {}

  Scratch scratch;
  Route route;
  JpegDecoder jpeg;
  MaskSizes mask_sizes;
  Laps laps;
};

}  // namespace headrace::detail
