#pragma once

#include <string_view>

#include "src/image/view.h"

namespace headrace::detail {

struct JpegHeader;

/// What an image file says about itself before any pixel is decoded.
struct ImageHeader {
  /// As in "PNG".
  std::string_view format;
  /// As stored, before any turn.
  Size size;
  /// EXIF's, from 1 (upright) to 8.
  int orientation = 1;
  /// The stored numbers of a pixel: 1 for grey or a palette, 3 for RGB, and one more with alpha.
  /// Other color spaces, such as CMYK, count as 8-bit RGB.
  int channels = 3;
  /// 8 for up to 8 bits a sample, 16 for up to 16, and 32 for a TIFF of floats or wide integers.
  int bits = 8;
  /// A JPEG's own header, in scratch memory. It is null for the other formats.
  const JpegHeader* jpeg = nullptr;
};

}  // namespace headrace::detail
