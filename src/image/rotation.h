#pragma once

#include "src/image/paint.h"
#include "src/image/route.h"

namespace headrace::detail {

/// Makes a window of a rotation, with the pixels of Pillow's `Image.rotate`. `image` is the whole
/// input; its elements are of the canvas's type, and its steps are in bytes.
void rotate(const ImageView& image, const Move& move, const Window& window, const Canvas& canvas);

}  // namespace headrace::detail
