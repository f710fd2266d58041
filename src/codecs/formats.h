#pragma once

#include <string_view>

#include "src/base/core/function_ref.h"
#include "src/codecs/jpeg/decoder.h"

namespace headrace::detail {

/// How much of a file `starts_as_image` needs.
inline constexpr std::size_t signature_bytes = 32;

/// Whether a file begins as those of a supported format do.
bool starts_as_image(Bytes start);

/// Throws `BadImage` for a file that is too large to be read into memory as an image.
void check_image_file_size(std::uint64_t bytes);

/// Told an image's size as stored and its EXIF orientation, returns the part that is wanted.
using ChooseWindow = FunctionRef<Window(Size stored, int orientation)>;

/// Decodes a window of an image file to RGB, as stored, whatever its name says. Throws `BadImage`,
/// with the name of the format where that is not supported.
ImageView decode_image(Bytes file, ChooseWindow choose_window, JpegDecoder& jpeg, Scratch& scratch);

struct VerifiedImage {
  /// As in "JPEG".
  std::string_view format;
  /// As stored, in scratch memory.
  ImageView pixels;
  int orientation = 1;
};

/// Decodes all of an image file, and throws `BadImage` for any damage in it.
VerifiedImage verify_image(Bytes file, Scratch& scratch);

}  // namespace headrace::detail
