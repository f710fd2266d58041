#pragma once

// The formats other than JPEG. Each decoder gives the stored samples of the file's first picture,
// without gamma or color profile, and throws `BadImage`. They decode all of it, whatever window is
// wanted, so that being bad never depends on the window.

#include <cstdint>
#include <vector>

#include "src/base/core/bytes.h"
#include "src/codecs/common/image_header.h"
#include "src/codecs/common/stored_image.h"

namespace headrace::detail {

bool is_bmp(Bytes file);
bool is_gif(Bytes file);
bool is_heif(Bytes file);
bool is_png(Bytes file);
bool is_pnm(Bytes file);
bool is_tiff(Bytes file);
bool is_webp(Bytes file);

ImageHeader read_bmp_header(Bytes file);
ImageHeader read_gif_header(Bytes file);
ImageHeader read_heif_header(Bytes file);
ImageHeader read_png_header(Bytes file);
ImageHeader read_pnm_header(Bytes file);
ImageHeader read_tiff_header(Bytes file);
ImageHeader read_webp_header(Bytes file);

StoredImage decode_bmp(Bytes file, Scratch& scratch);
StoredImage decode_gif(Bytes file, Scratch& scratch);
StoredImage decode_heif(Bytes file, Scratch& scratch);
StoredImage decode_png(Bytes file, Scratch& scratch);
StoredImage decode_pnm(Bytes file, Scratch& scratch);
StoredImage decode_tiff(Bytes file, Scratch& scratch);
StoredImage decode_webp(Bytes file, Scratch& scratch);

/// `pixels` are RGB, in height, width, channel order.
std::vector<std::uint8_t> encode_png(Bytes pixels, Size size);

}  // namespace headrace::detail
