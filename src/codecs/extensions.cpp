#include "src/codecs/extensions.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "src/base/core/strings.h"

namespace headrace::detail {
namespace {

bool has_extension(std::string_view name, std::span<const std::string_view> extensions) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return false;
  const std::string extension = lower_case(name.substr(dot + 1));
  return std::ranges::find(extensions, extension) != extensions.end();
}

}  // namespace

bool has_image_extension(std::string_view name) {
  // Formats that cannot be decoded are listed too, so that they fail instead of going missing.
  static constexpr auto extensions = std::to_array<std::string_view>(
      {"jpg", "jpeg", "jpe", "jfif", "mpo",  "png",  "gif",  "bmp", "webp", "tif", "tiff",
       "ppm", "pgm",  "pbm", "pnm",  "heic", "heif", "avif", "jp2", "jxl",  "psd"});
  return has_extension(name, extensions);
}

bool has_other_extension(std::string_view name) {
  // A data set may have one of these for each image, and opening them all would slow its listing.
  static constexpr auto companions = std::to_array<std::string_view>(
      {"txt", "md", "csv", "tsv", "json", "xml", "yaml", "yml", "npy", "npz", "mat", "cls"});
  // Nor are a thousand shards, or the files that go with each, opened to see.
  static constexpr auto shards =
      std::to_array<std::string_view>({"tar", "tgz", "gz", "zip", "parquet", "idx", "hrindex"});
  // These do begin as images: copies, unfinished downloads, previews and cameras' raw files.
  static constexpr auto doubles =
      std::to_array<std::string_view>({"bak", "orig", "old", "tmp", "part", "crdownload", "thm",
                                       "ovr", "dng", "cr2", "nef", "arw"});
  return name.ends_with('~') || has_extension(name, companions) || has_extension(name, shards) ||
         has_extension(name, doubles);
}

}  // namespace headrace::detail
