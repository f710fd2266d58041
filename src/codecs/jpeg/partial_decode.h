#pragma once

#include "src/codecs/jpeg/damage.h"
#include "src/codecs/jpeg/header.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// Decodes a window of any JPEG to RGB with libjpeg-turbo. If damage is accepted, it stops after
/// the window's last row, and outside the window it only parses blocks. The pixels are those of a
/// whole decode.
ImageView decode_partially(const JpegHeader& header, const Window& window, Scratch& scratch,
                           Damage damage = Damage::refused);

}  // namespace headrace::detail
