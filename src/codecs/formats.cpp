#include "src/codecs/formats.h"

#include <algorithm>
#include <array>
#include <string>

#include "headrace/literals.h"
#include "src/base/core/fail.h"
#include "src/codecs/codecs.h"
#include "src/codecs/common/raster.h"
#include "src/codecs/jpeg/partial_decode.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

struct Codec {
  std::string_view format;
  bool (*recognises)(Bytes file);
  DecodedImage (*decode)(Bytes file, Scratch& scratch);
};

/// JPEG is apart, as the only one that can decode a window.
constexpr std::array<Codec, 6> codecs = {{{"PNG", is_png, decode_png},
                                          {"BMP", is_bmp, decode_bmp},
                                          {"GIF", is_gif, decode_gif},
                                          {"WebP", is_webp, decode_webp},
                                          {"TIFF", is_tiff, decode_tiff},
                                          {"PNM", is_pnm, decode_pnm}}};

struct Signature {
  std::string_view what;
  std::size_t offset;
  std::string_view bytes;
};

/// What else turns up under an image's name, so that the error can say.
constexpr std::array<Signature, 12> other_files = {
    {{"a HEIF, AVIF or MP4 file", 4, "ftyp"},
     {"a Photoshop (PSD) image", 0, "8BPS"},
     {"a JPEG 2000 image", 4, "jP  "},
     {"a JPEG 2000 image", 0, "\xFF\x4F\xFF\x51"},
     {"a JPEG XL image", 4, "JXL "},
     {"a JPEG XL image", 0, "\xFF\x0A"},
     {"a PAM image", 0, "P7\n"},
     {"a PDF document", 0, "%PDF"},
     {"an HTML or XML document", 0, "<!"},
     {"an HTML or XML document", 0, "<html"},
     {"an HTML or XML document", 0, "<?xml"},
     {"a Git LFS pointer", 0, "version https://git-lfs"}}};

const Codec* find_codec(Bytes file) {
  const auto recognises = [&](const Codec& codec) { return codec.recognises(file); };
  const auto* const found = std::ranges::find_if(codecs, recognises);
  return found == codecs.end() ? nullptr : found;
}

const Codec& codec_for(Bytes file) {
  if (const Codec* codec = find_codec(file)) return *codec;
  if (file.empty()) throw BadImage("the file is empty");
  for (const auto& [what, offset, bytes] : other_files) {
    if (has_at(file, offset, bytes)) fail<BadImage>("it is {}, which is not supported", what);
  }
  throw BadImage("it is not a JPEG, PNG, BMP, GIF, WebP, TIFF or PNM image");
}

}  // namespace

bool starts_as_image(Bytes start) {
  return is_jpeg(start) || find_codec(start) != nullptr;
}

void check_image_file_size(std::uint64_t bytes) {
  if (bytes > 1_GiB)
    fail<BadImage>("an image file may have up to 1 GiB, and it has {} bytes", bytes);
}

ImageView decode_image(Bytes file, ChooseWindow choose_window, JpegDecoder& jpeg,
                       Scratch& scratch) {
  if (!is_jpeg(file)) {
    const auto [pixels, orientation] = codec_for(file).decode(file, scratch);
    return pixels.cropped(choose_window(pixels.size, orientation));
  }
  const JpegHeader header = read_jpeg_header(file);
  const Window window = choose_window(header.format.grid.image, header.format.orientation);
  return jpeg.decode(header, window, scratch);
}

VerifiedImage verify_image(Bytes file, Scratch& scratch) {
  if (!is_jpeg(file)) {
    const Codec& codec = codec_for(file);
    const auto [pixels, orientation] = codec.decode(file, scratch);
    return {codec.format, pixels, orientation};
  }
  const JpegHeader header = read_jpeg_header(file);
  const Window whole = Window::whole(header.format.grid.image);
  return {"JPEG", decode_partially(header, whole, scratch, Damage::refused),
          header.format.orientation};
}

}  // namespace headrace::detail
