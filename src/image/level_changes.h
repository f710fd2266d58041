#pragma once

// Changes that send each level of a channel to another, in place, with the results of Pillow's
// `ImageOps`. The canvas is uint8.

#include "src/image/paint.h"

namespace headrace::detail {

/// Inverts the levels from `threshold` on. With 0, that is all of them.
void solarize(const Canvas& image, double threshold);

/// timm's: adds up to 128 to the levels below 128.
void solarize_add(const Canvas& image, int amount);

/// Keeps the highest `bits` of each level, from 0 to 8.
void posterize(const Canvas& image, int bits);

/// Stretches each channel so that it goes from 0 to 255.
void autocontrast(const Canvas& image);

/// Spreads each channel's levels so that all are about equally common.
void equalize(const Canvas& image);

}  // namespace headrace::detail
