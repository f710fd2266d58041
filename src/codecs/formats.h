#pragma once

#include <string_view>

#include "src/base/core/bytes.h"
#include "src/codecs/common/image_header.h"
#include "src/codecs/common/pixel_form.h"
#include "src/codecs/jpeg/damage.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

/// How much of a file `starts_as_image` needs.
inline constexpr std::size_t signature_bytes = 32;

/// Whether a file begins as those of a supported format do.
bool starts_as_image(Bytes start);

/// Throws `BadImage` for a file that is too large to be read into memory as an image.
void check_image_file_size(std::uint64_t bytes);

/// Reads an image file's headers, whatever its name says, and decodes no pixel. Throws `BadImage`,
/// with the name of the format where that is not supported.
ImageHeader read_image_header(Bytes file, Scratch& scratch);

/// Decodes all of a file that is no JPEG, as stored, into scratch memory. The elements are of the
/// form's type and the steps are in bytes. uint8 may have any layout, even with one plane for all
/// channels; other types are aligned, dense and planar. Throws `BadImage`.
ImageView decode_image(Bytes file, const PixelForm& form, Scratch& scratch);

/// Converts RGB bytes, such as a JPEG's, as `decode_image` would a file of them. It never writes
/// to `rgb`, and may return a view of it, as it does for the default form.
ImageView convert_rgb(const ImageView& rgb, const PixelForm& form, Scratch& scratch);

struct VerifiedImage {
  /// As in "JPEG".
  std::string_view format;
  /// As stored, in scratch memory.
  ImageView pixels;
  int orientation = 1;
};

/// Decodes all of an image file, and throws `BadImage` where a loader would.
VerifiedImage verify_image(Bytes file, Scratch& scratch, const PixelForm& form = lossy_rgb,
                           Damage damage = Damage::refused);

}  // namespace headrace::detail
