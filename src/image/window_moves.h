#pragma once

#include "src/image/route.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// Makes one move of a route that has been traced back, computing only the pixels that are wanted.
/// `window` holds the part of the input that the move needs. The result may point into it.
ImageView make_move(const Move& move, const ImageView& window, Scratch& scratch);

}  // namespace headrace::detail
