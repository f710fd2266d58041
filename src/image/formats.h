#pragma once

#include <string_view>

#include "src/core/function_ref.h"
#include "src/jpeg/decoder.h"

namespace headrace::detail {

/// Whether a file's name ends, in any letter case, as images' names do.
bool has_image_extension(std::string_view name);

/// Told an image's size as stored and its EXIF orientation, returns the part that is wanted.
using ChooseWindow = FunctionRef<Window(Size stored, int orientation)>;

/// Decodes a window of an image file to RGB, as stored, whatever its name says. Throws `BadImage`,
/// with the name of the format where that is not supported.
ImageView decode_image(Bytes file, ChooseWindow choose_window, JpegDecoder& jpeg, Scratch& scratch);

/// Decodes all of an image file, and throws `BadImage` for any damage in it.
void verify_image(Bytes file, Scratch& scratch);

}  // namespace headrace::detail
