#pragma once

// The two ways to read what a decoder gave. Each returns elements of the form's type, with steps in
// bytes: uint8 in any layout, and other types dense and planar. The result may be a view of the
// stored samples or may have replaced them. Both throw `BadImage` if the form does not suit.

#include "src/codecs/common/pixel_form.h"
#include "src/codecs/common/stored_image.h"

namespace headrace::detail {

/// Makes grey, RGB or RGBA of samples that are uint8 or uint16.
ImageView to_colors(const StoredImage& image, const PixelForm& form, Scratch& scratch);

/// Gives the samples themselves, as a mask or a depth map needs them.
ImageView to_numbers(const StoredImage& image, const PixelForm& form, Scratch& scratch);

}  // namespace headrace::detail
