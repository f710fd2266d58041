#include "src/codecs/formats.h"

#include <algorithm>
#include <array>
#include <memory>
#include <new>

#include "headrace/literals.h"
#include "src/base/core/fail.h"
#include "src/codecs/codecs.h"
#include "src/codecs/common/conversion.h"
#include "src/codecs/common/parsing.h"
#include "src/codecs/jpeg/decoder.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

struct Codec {
  bool (*recognises)(Bytes file);
  ImageHeader (*read_header)(Bytes file);
  StoredImage (*decode)(Bytes file, Scratch& scratch);
};

/// JPEG is apart, as the only one that can decode a window.
constexpr std::array<Codec, 7> codecs = {{{is_png, read_png_header, decode_png},
                                          {is_bmp, read_bmp_header, decode_bmp},
                                          {is_gif, read_gif_header, decode_gif},
                                          {is_webp, read_webp_header, decode_webp},
                                          {is_tiff, read_tiff_header, decode_tiff},
                                          {is_heif, read_heif_header, decode_heif},
                                          {is_pnm, read_pnm_header, decode_pnm}}};

struct Signature {
  std::string_view what;
  std::size_t offset;
  std::string_view bytes;
};

/// What else turns up under an image's name, so that the error can say.
constexpr std::array<Signature, 12> other_files = {
    {{"an MP4 or QuickTime file", 4, "ftyp"},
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
  throw BadImage("it is not a JPEG, PNG, BMP, GIF, WebP, TIFF, HEIC, AVIF or PNM image");
}

/// Only a TIFF has samples of other types, and they have no level that stands for white.
void require_color_samples(DType dtype) {
  if (dtype == DType::uint8 || dtype == DType::uint16) return;
  fail<BadImage>(
      "{} is not supported, except as a mask or a depth map",
      dtype == DType::uint32 ? "32-bit TIFF" : "TIFF with signed or floating-point samples");
}

}  // namespace

bool starts_as_image(Bytes start) {
  return is_jpeg(start) || find_codec(start) != nullptr;
}

void check_image_file_size(std::uint64_t bytes) {
  if (bytes > 1_GiB)
    fail<BadImage>("an image file may have up to 1 GiB, and it has {} bytes", bytes);
}

ImageHeader read_image_header(Bytes file, Scratch& scratch) {
  if (!is_jpeg(file)) return codec_for(file).read_header(file);
  const auto* jpeg =
      new (scratch.allocate<JpegHeader>(1).data()) JpegHeader(read_jpeg_header(file));
  const McuGrid& grid = jpeg->format.grid;
  return {.format = "JPEG",
          .size = grid.image,
          .orientation = jpeg->format.orientation,
          .channels = grid.components == 1 ? 1 : 3,
          .jpeg = jpeg};
}

ImageView decode_image(Bytes file, const PixelForm& form, Scratch& scratch) {
  const StoredImage image = codec_for(file).decode(file, scratch);
  if (form.keeps_numbers) return to_numbers(image, form, scratch);
  require_color_samples(image.dtype);
  return to_colors(image, form, scratch);
}

ImageView convert_rgb(const ImageView& rgb, const PixelForm& form, Scratch& scratch) {
  if (form.channels == 3 && form.dtype == DType::uint8) return rgb;
  const StoredImage image{.samples = rgb};
  return form.keeps_numbers ? to_numbers(image, form, scratch) : to_colors(image, form, scratch);
}

VerifiedImage verify_image(Bytes file, Scratch& scratch, const PixelForm& form, Damage damage) {
  const ImageHeader header = read_image_header(file, scratch);
  if (header.jpeg == nullptr) {
    return {header.format, decode_image(file, form, scratch), header.orientation};
  }
  const Window whole = Window::whole(header.size);
  JpegCheck check{damage};
  const ImageView rgb =
      std::make_unique<JpegDecoder>()->decode(*header.jpeg, whole, check, scratch);
  const ImageView pixels = convert_rgb(rgb, form, scratch);
  return {header.format, pixels, header.orientation};
}

}  // namespace headrace::detail
