#pragma once

#include "src/codecs/common/pixel_form.h"
#include "src/codecs/common/stored_image.h"

namespace headrace::detail {

/// Throws `BadImage`, with the option that helps, if the form would leave little of the picture
/// and refuses to: when it drops the alpha that holds a drawing, or the low bits that hold a scan.
void refuse_ruin(const StoredImage& image, const PixelForm& form, Scratch& scratch);

}  // namespace headrace::detail
