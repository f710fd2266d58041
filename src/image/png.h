#pragma once

#include "src/image/formats.h"

namespace headrace::detail {

bool is_png(Bytes file);

/// Decodes the whole file to 8-bit RGB, without alpha or gamma, and returns the window chosen.
ImageView decode_png(Bytes file, ChooseWindow choose_window, Scratch& scratch);

}  // namespace headrace::detail
