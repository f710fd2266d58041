#pragma once

// The formats other than JPEG. Each decoder gives the file's first picture as 8-bit RGB, without
// alpha, gamma or colour profile, and throws `BadImage`. They decode all of it, whatever window is
// wanted, so that being bad never depends on the window.

#include <cstdint>
#include <vector>

#include "src/base/core/bytes.h"
#include "src/image/view.h"
#include "src/system/memory/scratch.h"

namespace headrace::detail {

struct DecodedImage {
  /// As stored, in scratch memory.
  ImageView pixels;
  /// EXIF's, from 1 (upright) to 8.
  int orientation = 1;
};

bool is_bmp(Bytes file);
bool is_gif(Bytes file);
bool is_png(Bytes file);
bool is_pnm(Bytes file);
bool is_tiff(Bytes file);
bool is_webp(Bytes file);

DecodedImage decode_bmp(Bytes file, Scratch& scratch);
DecodedImage decode_gif(Bytes file, Scratch& scratch);
DecodedImage decode_png(Bytes file, Scratch& scratch);
DecodedImage decode_pnm(Bytes file, Scratch& scratch);
DecodedImage decode_tiff(Bytes file, Scratch& scratch);
DecodedImage decode_webp(Bytes file, Scratch& scratch);

/// `pixels` are RGB, in height, width, channel order.
std::vector<std::uint8_t> encode_png(Bytes pixels, Size size);

}  // namespace headrace::detail
