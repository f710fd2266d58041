#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "headrace/random.h"
#include "headrace/tensor.h"
#include "tests/support/files.h"

namespace headrace::testing {

/// A uint8 (channels, height, width) picture with gradients, hard edges and noise, so that a pixel
/// from the wrong place shows.
Tensor make_picture(int height, int width, std::uint64_t seed, int channels = 3);

struct JpegOptions {
  enum class Color { ycbcr, grey, rgb, cmyk, ycck };

  Color color = Color::ycbcr;
  /// The first component's sampling factors; 2 and 2 make 4:2:0.
  int across = 2;
  int down = 2;
  /// Those of the second and the third.
  std::array<std::pair<int, int>, 2> chroma{{{1, 1}, {1, 1}}};
  int quality = 75;
  /// In MCUs; 0 for none.
  int restart_interval = 0;
  bool progressive = false;
  bool arithmetic = false;
  bool optimised = false;
  /// EXIF's; 0 writes none.
  int orientation = 0;
};

/// Mostly the common kinds, and at times any other.
JpegOptions random_jpeg_options(Random& random);

/// Encodes a picture of three channels with libjpeg.
std::vector<std::uint8_t> encode_jpeg(const Tensor& picture, const JpegOptions& options = {});

/// libjpeg's ordinary decode of a whole file, as (3, height, width), without any orientation.
Tensor decode_jpeg(std::span<const std::uint8_t> file, int times_smaller = 1);

/// Writes `count` JPEGs of 40 to 100 pixels a side, as "cat.0.jpg", "dog.1.jpg" and so on.
void write_pets(const TempFolder& folder, int count);

}  // namespace headrace::testing
