#include "src/image/formats.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "src/core/fail.h"
#include "src/image/bad_image.h"
#include "src/image/png.h"
#include "src/jpeg/partial_decode.h"

namespace headrace::detail {
namespace {

struct Signature {
  std::string_view format;
  std::size_t offset;
  std::string_view bytes;
};

constexpr std::array<Signature, 6> other_formats = {{{"GIF", 0, "GIF8"},
                                                     {"BMP", 0, "BM"},
                                                     {"WebP", 8, "WEBP"},
                                                     {"TIFF", 0, "II*"},
                                                     {"TIFF", 0, {"MM\0*", 4}},
                                                     {"HEIF or AVIF", 4, "ftyp"}}};

ImageView decode_other(Bytes file, ChooseWindow choose_window, Scratch& scratch) {
  if (is_png(file)) return decode_png(file, choose_window, scratch);
  if (file.empty()) throw BadImage("the file is empty");
  const std::string_view start(reinterpret_cast<const char*>(file.data()), file.size());
  for (const auto& [format, offset, bytes] : other_formats) {
    if (start.size() > offset && start.substr(offset).starts_with(bytes)) {
      fail<BadImage>("it is a {} image, and only JPEG and PNG are supported", format);
    }
  }
  throw BadImage("it is not a JPEG or PNG image");
}

}  // namespace

bool has_image_extension(std::string_view name) {
  // Formats that cannot be decoded are listed too, so that they fail instead of going missing.
  static constexpr std::array<std::string_view, 17> extensions = {
      "jpg",  "jpeg", "jpe", "jfif", "png", "gif",  "bmp",  "webp", "tif",
      "tiff", "ppm",  "pgm", "pbm",  "pnm", "heic", "heif", "avif"};
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return false;
  std::string extension(name.substr(dot + 1));
  for (char& letter : extension) letter = std::tolower(static_cast<unsigned char>(letter));
  return std::ranges::find(extensions, extension) != extensions.end();
}

ImageView decode_image(Bytes file, ChooseWindow choose_window, JpegDecoder& jpeg,
                       Scratch& scratch) {
  if (!is_jpeg(file)) return decode_other(file, choose_window, scratch);
  const JpegHeader header = read_jpeg_header(file);
  const Window window = choose_window(header.format.grid.image, header.format.orientation);
  return jpeg.decode(header, window, scratch);
}

void verify_image(Bytes file, Scratch& scratch) {
  if (is_jpeg(file)) {
    const JpegHeader header = read_jpeg_header(file);
    decode_partially(header, Window::whole(header.format.grid.image), scratch, Damage::refused);
  } else {
    decode_other(
        file, [](Size size, int /*orientation*/) { return Window::whole(size); }, scratch);
  }
}

}  // namespace headrace::detail
