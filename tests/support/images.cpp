#include "tests/support/images.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include <jpeglib.h>

namespace headrace::testing {
namespace {

using Color = JpegOptions::Color;

void configure(jpeg_compress_struct& jpeg, const JpegOptions& options) {
  static constexpr std::array spaces = {JCS_YCbCr, JCS_GRAYSCALE, JCS_RGB, JCS_CMYK, JCS_YCCK};
  jpeg_set_defaults(&jpeg);
  jpeg_set_colorspace(&jpeg, spaces.at(static_cast<int>(options.color)));
  jpeg_set_quality(&jpeg, options.quality, TRUE);
  const std::array factors = {std::pair{options.across, options.down}, options.chroma[0],
                              options.chroma[1], std::pair{1, 1}};
  for (int component = 0; component < jpeg.num_components; ++component) {
    jpeg_component_info& info = jpeg.comp_info[component];
    std::tie(info.h_samp_factor, info.v_samp_factor) = factors.at(component);
  }
  jpeg.restart_interval = options.restart_interval;
  jpeg.arith_code = options.arithmetic ? TRUE : FALSE;
  jpeg.optimize_coding = options.optimised && !options.arithmetic ? TRUE : FALSE;
  if (options.progressive) jpeg_simple_progression(&jpeg);
}

void write_orientation(jpeg_compress_struct& jpeg, std::uint8_t orientation) {
  const std::array<std::uint8_t, 32> exif = {'E', 'x', 'i', 'f', 0, 0, 'M', 'M',        0,
                                             42,  0,   0,   0,   8, 0, 1,   1,          0x12,
                                             0,   3,   0,   0,   0, 1, 0,   orientation};
  jpeg_write_marker(&jpeg, JPEG_APP0 + 1, exif.data(), exif.size());
}

}  // namespace

Tensor make_picture(int height, int width, std::uint64_t seed, int channels) {
  Random random(seed, "picture", {});
  Tensor picture(DType::uint8, {channels, height, width});
  std::uint8_t* next = picture.values<std::uint8_t>().data();
  for (int channel = 0; channel < channels; ++channel) {
    const auto across = random.integer(1, 9);
    const auto down = random.integer(1, 9);
    std::uint64_t noise = random();
    for (int row = 0; row < height; ++row) {
      for (int column = 0; column < width; ++column) {
        noise = noise * 6364136223846793005 + 1442695040888963407;
        *next++ = static_cast<std::uint8_t>(row * down + column * across + (noise >> 59));
      }
    }
  }
  return picture;
}

JpegOptions random_jpeg_options(Random& random) {
  const auto between = [&](int low, int high) {
    return static_cast<int>(random.integer(low, high));
  };
  const auto one_in = [&](int count) { return between(1, count) == 1; };
  JpegOptions options;
  if (one_in(4)) options.color = static_cast<Color>(between(1, 4));
  options.across = between(1, 2);
  options.down = between(1, 2);
  if (one_in(6))
    std::tie(options.across, options.down) =
        one_in(2) ? std::pair{between(3, 4), 1} : std::pair{1, between(3, 4)};
  options.quality = between(5, 100);
  options.restart_interval = one_in(4) ? between(1, 9) : 0;
  options.progressive = one_in(5);
  options.arithmetic = one_in(8);
  options.optimised = one_in(3);
  options.orientation = one_in(4) ? between(1, 8) : 0;
  return options;
}

std::vector<std::uint8_t> encode_jpeg(const Tensor& picture, const JpegOptions& options) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* memory = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &memory, &size);
  const int inks = options.color == Color::cmyk || options.color == Color::ycck ? 4 : 3;
  jpeg.image_height = picture.shape()[1];
  jpeg.image_width = picture.shape()[2];
  jpeg.input_components = inks;
  jpeg.in_color_space = inks == 4 ? JCS_CMYK : JCS_RGB;
  configure(jpeg, options);
  jpeg_start_compress(&jpeg, TRUE);
  if (options.orientation != 0) write_orientation(jpeg, options.orientation);

  const auto pixels = picture.values<std::uint8_t>();
  std::vector<std::uint8_t> row(std::size_t{jpeg.image_width} * inks);
  while (jpeg.next_scanline < jpeg.image_height) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::size_t line = i % inks % 3 * jpeg.image_height + jpeg.next_scanline;
      row[i] = pixels[line * jpeg.image_width + i / inks];
    }
    JSAMPROW rows = row.data();
    jpeg_write_scanlines(&jpeg, &rows, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::vector<std::uint8_t> file(memory, memory + size);
  std::free(memory);
  return file;
}

Tensor decode_jpeg(std::span<const std::uint8_t> file, int times_smaller) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  errors.output_message = [](j_common_ptr /*codec*/) {};
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, file.data(), file.size());
  jpeg_read_header(&jpeg, TRUE);
  const int inks = jpeg.num_components == 4 ? 4 : 3;
  jpeg.out_color_space = inks == 4 ? JCS_CMYK : JCS_RGB;
  jpeg.scale_denom = times_smaller;
  jpeg_start_decompress(&jpeg);

  Tensor picture(DType::uint8, {3, jpeg.output_height, jpeg.output_width});
  const auto pixels = picture.values<std::uint8_t>();
  std::vector<std::uint8_t> row(std::size_t{jpeg.output_width} * inks);
  for (std::size_t y = 0; y < jpeg.output_height; ++y) {
    JSAMPROW rows = row.data();
    jpeg_read_scanlines(&jpeg, &rows, 1);
    for (std::size_t x = 0; x < jpeg.output_width; ++x) {
      const int light = inks == 4 ? row[4 * x + 3] : 255;
      for (std::size_t channel = 0; channel < 3; ++channel) {
        pixels[(channel * jpeg.output_height + y) * jpeg.output_width + x] =
            (row[inks * x + channel] * light + 127) / 255;
      }
    }
  }
  jpeg_destroy_decompress(&jpeg);
  return picture;
}

void write_pets(const TempFolder& folder, int count) {
  Random random(1, "pets", {});
  for (int number = 0; number < count; ++number) {
    const auto height = static_cast<int>(random.integer(40, 100));
    const auto width = static_cast<int>(random.integer(40, 100));
    const std::string name = (number % 2 == 0 ? "cat." : "dog.") + std::to_string(number) + ".jpg";
    folder.write(name, encode_jpeg(make_picture(height, width, number)));
  }
}

}  // namespace headrace::testing
