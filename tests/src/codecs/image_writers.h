#pragma once

// Writes image files that hold exactly the samples given, by the formats' specifications.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::testing {

/// A picture's stored numbers, row by row from the top, with a pixel's channels together.
struct Samples {
  int width = 0;
  int channels = 1;
  int bits = 8;
  std::vector<std::uint32_t> values;

  int height() const { return static_cast<int>(values.size()) / (width * channels); }
};

std::string png_chunk(std::string_view name, std::string_view body);

/// `before` and `after` are chunks that stand around the pixels. A PLTE makes the samples indices.
std::string png_file(const Samples& samples, const std::string& before = {},
                     const std::string& after = {});

/// One channel takes a palette of RGB bytes. Three or four are packed from the lowest bit up, with
/// masks that say so, except that 8-bit RGB is the usual BGR.
std::string bmp_file(const Samples& samples, std::string_view palette = {});

/// The palette has 128 entries. A transparent index of -1 means none.
std::string gif_file(const Samples& samples, std::string_view palette, int transparent = -1);

/// One uncompressed strip, with `tags` in addition to those of the layout.
std::string tiff_file(const Samples& samples, std::map<int, std::vector<std::uint32_t>> tags);

/// A binary PGM or PPM.
std::string pnm_file(const Samples& samples, int highest);

/// Lossless RGB or RGBA. The encoder may change the colors of pixels whose alpha is 0.
std::string webp_file(const Samples& samples);

}  // namespace headrace::testing
