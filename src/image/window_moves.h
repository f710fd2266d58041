#pragma once

#include "src/image/route.h"
#include "src/memory/scratch.h"

namespace headrace::detail {

/// Makes a route's moves, computing only the pixels that its result depends on. `window` holds the
/// part of the input that `route.trace_back()` returned. The result may point into it.
ImageView follow(const Route& route, ImageView window, Scratch& scratch);

}  // namespace headrace::detail
