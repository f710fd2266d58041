#include "src/image/formats.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "src/core/fail.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

struct Signature {
  std::string_view format;
  std::size_t offset;
  std::string_view bytes;
};

constexpr std::array<Signature, 7> other_formats = {{{"PNG", 1, "PNG"},
                                                     {"GIF", 0, "GIF8"},
                                                     {"BMP", 0, "BM"},
                                                     {"WebP", 8, "WEBP"},
                                                     {"TIFF", 0, "II*"},
                                                     {"TIFF", 0, {"MM\0*", 4}},
                                                     {"HEIF or AVIF", 4, "ftyp"}}};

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

JpegHeader read_image_header(Bytes file) {
  if (is_jpeg(file)) return read_jpeg_header(file);
  if (file.empty()) throw BadImage("the file is empty");
  const std::string_view start(reinterpret_cast<const char*>(file.data()), file.size());
  for (const auto& [format, offset, bytes] : other_formats) {
    if (start.size() > offset && start.substr(offset).starts_with(bytes)) {
      fail<BadImage>("it is a {} image, and only JPEG is supported", format);
    }
  }
  throw BadImage("it is not a JPEG image");
}

}  // namespace headrace::detail
