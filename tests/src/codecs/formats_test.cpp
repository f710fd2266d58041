#include "src/codecs/formats.h"

#include <bit>
#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "src/codecs/jpeg/header.h"
#include "src/image/bad_image.h"
#include "tests/src/codecs/image_writers.h"
#include "tests/support/errors.h"
#include "tests/support/images.h"

namespace headrace::detail {
namespace {

using namespace headrace::testing;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;
using Numbers = std::vector<double>;

constexpr int photometric_tag = 262;
constexpr int orientation_tag = 274;
constexpr int color_map_tag = 320;
constexpr int extra_samples_tag = 338;
constexpr int sample_format_tag = 339;

Bytes file_bytes(const std::string& file) {
  return {reinterpret_cast<const std::uint8_t*>(file.data()), file.size()};
}

/// A view's elements, with a pixel's channels together. It also checks the promised layout.
Numbers interleaved_numbers(const ImageView& image, DType dtype) {
  Numbers numbers;
  visit_dtype(dtype, [&]<typename T>(T) {
    if (dtype != DType::uint8) {
      EXPECT_EQ(image.column_step, sizeof(T));
      EXPECT_EQ(image.row_step, image.size.width * sizeof(T));
      EXPECT_EQ(image.channel_step, image.size.area() * sizeof(T));
      EXPECT_EQ(std::bit_cast<std::uintptr_t>(image.origin) % sizeof(T), 0);
    }
    for (int pixel = 0; pixel < image.size.area(); ++pixel) {
      for (int channel = 0; channel < image.channels; ++channel) {
        const auto* element = image.at(channel, pixel / image.size.width, pixel % image.size.width);
        numbers.push_back(static_cast<double>(*reinterpret_cast<const T*>(element)));
      }
    }
  });
  return numbers;
}

/// A file, with all that the tests need to work out its pixels without a decoder.
struct KnownImage {
  std::string format;
  std::string file;
  Samples samples;
  /// The sample that is white, or 0 if the samples are indices into the test's palette.
  double highest = 0;
  /// The samples of the transparent color, or the transparent index.
  std::vector<std::uint32_t> transparent{};
};

/// The test's palette has a different color for each index.
std::uint8_t palette_level(std::uint32_t index, int channel) {
  return index * (37 + 50 * channel) + 90 * channel;
}

std::string palette_bytes(int entries) {
  std::string bytes;
  for (int i = 0; i < 3 * entries; ++i) bytes += static_cast<char>(palette_level(i / 3, i % 3));
  return bytes;
}

/// Red, green, blue and alpha from 0 to 1.
std::array<double, 4> plain_color(const KnownImage& image, std::span<const std::uint32_t> pixel) {
  std::array<double, 4> color{0, 0, 0, 1};
  for (int i = 0; i < 3; ++i) {
    color[i] = image.highest == 0 ? palette_level(pixel[0], i) / 255.0
                                  : pixel[pixel.size() < 3 ? 0 : i] / image.highest;
  }
  if (pixel.size() % 2 == 0) color[3] = pixel.back() / image.highest;
  if (std::ranges::equal(pixel, image.transparent)) color[3] = 0;
  return color;
}

/// A form of colors by its definition, without any rounding.
Numbers plain_colors(const KnownImage& image, const PixelForm& form) {
  Numbers numbers;
  const int channels = image.samples.channels;
  for (std::span rest(image.samples.values); !rest.empty(); rest = rest.subspan(channels)) {
    std::array<double, 4> color = plain_color(image, rest.first(channels));
    for (int i = 0; form.background && i < 4; ++i)
      color[i] = i == 3 ? 1 : std::lerp((*form.background)[i] / 255.0, color[i], color[3]);
    if (form.channels == 1) color[0] = 0.299 * color[0] + 0.587 * color[1] + 0.114 * color[2];
    for (int i = 0; i < form.channels; ++i)
      numbers.push_back(color[i] * (form.dtype == DType::uint8 ? 255 : 65535));
  }
  return numbers;
}

class ImageForms : public ::testing::Test {
 protected:
  /// Three rows of five pixels. No sample is 0, which a WebP's alpha must not be, unless it has few
  /// bits.
  Samples noise(int channels, int bits, std::uint32_t highest = 0) {
    Samples samples{5, channels, bits, std::vector<std::uint32_t>(15 * channels)};
    for (std::uint32_t& value : samples.values)
      value = random_.integer(bits < 8 ? 0 : 1, highest == 0 ? (1 << bits) - 1 : highest);
    return samples;
  }

  void add_files_of_samples(std::vector<KnownImage>& images, int channels, int bits) {
    const Samples samples = noise(channels, bits);
    const int highest = (1 << bits) - 1;
    const auto add = [&](const char* format, const std::string& file) {
      images.push_back({format, file, samples, 1.0 * highest});
    };
    add("PNG", png_file(samples));
    std::map<int, std::vector<std::uint32_t>> tags{{photometric_tag, {channels < 3 ? 1U : 2U}}};
    if (channels % 2 == 0) tags[extra_samples_tag] = {2};
    add("TIFF", tiff_file(samples, tags));
    if (channels >= 3 && bits == 8) add("BMP", bmp_file(samples));
    if (channels >= 3 && bits == 8) add("WebP", webp_file(samples));
    if (channels % 2 == 0) return;
    add("PNM", pnm_file(samples, highest));
    const std::vector first(samples.values.begin(), samples.values.begin() + channels);
    std::string key;
    for (const std::uint32_t value : first)
      key += {static_cast<char>(value >> 8), static_cast<char>(value)};
    add("PNG", png_file(samples, png_chunk("tRNS", key)));
    images.back().transparent = first;
  }

  void add_files_of_indices(std::vector<KnownImage>& images, int bits) {
    const int entries = 1 << bits;
    const Samples indices = noise(1, bits, std::min(entries - 1, 127));
    const std::uint32_t first = indices.values[0];
    const std::string palette = png_chunk("PLTE", palette_bytes(entries));
    const std::string alphas = png_chunk("tRNS", std::string(first, '\xFF') + '\0');
    std::vector<std::uint32_t> map(3 * entries);
    for (int i = 0; i < 3 * entries; ++i) map[i] = 257 * palette_level(i % entries, i / entries);
    images.push_back({"PNG", png_file(indices, palette), indices});
    images.push_back({"PNG", png_file(indices, palette + alphas), indices, 0, {first}});
    images.push_back({"BMP", bmp_file(indices, palette_bytes(entries)), indices});
    images.push_back({"GIF", gif_file(indices, palette_bytes(128)), indices});
    images.push_back({"GIF", gif_file(indices, palette_bytes(128), first), indices, 0, {first}});
    images.push_back(
        {"TIFF", tiff_file(indices, {{photometric_tag, {3}}, {color_map_tag, map}}), indices});
  }

  /// Calls `check` with a file of each format, count of channels and depth.
  void for_each_image(const std::function<void(const KnownImage&)>& check) {
    std::vector<KnownImage> images;
    for (const int bits : {1, 2, 4, 8, 16}) {
      for (int channels = 1; channels <= (bits < 8 ? 1 : 4); ++channels)
        add_files_of_samples(images, channels, bits);
      if (bits <= 8) add_files_of_indices(images, bits);
    }
    const Samples ten_bits = noise(3, 16, 1023);
    images.push_back({"PNM", pnm_file(ten_bits, 1023), ten_bits, 1023});
    for (const KnownImage& image : images) {
      SCOPED_TRACE(fmt::format("{} of {} x {} bits, white at {}, {} transparent", image.format,
                               image.samples.channels, image.samples.bits, image.highest,
                               image.transparent.size()));
      check(image);
    }
  }

  Numbers decode(const std::string& file, const PixelForm& form = {}) {
    const ImageView image = decode_image(file_bytes(file), form, scratch_);
    EXPECT_EQ(image.size, read_image_header(file_bytes(file), scratch_).size);
    EXPECT_EQ(image.channels, form.channels);
    return interleaved_numbers(image, form.dtype);
  }

  Numbers numbers_of(const std::string& file, int channels, DType dtype = DType::uint8) {
    return decode(file, {.channels = channels, .dtype = dtype, .keeps_numbers = true});
  }

  Random random_{1, "forms", {}};
  Budget budget_{std::size_t{1} << 30};
  Scratch scratch_{budget_, Use::scratch};
};

TEST_F(ImageForms, AHeaderSaysWhatTheFileStores) {
  for_each_image([&](const KnownImage& image) {
    const ImageHeader header = read_image_header(file_bytes(image.file), scratch_);
    EXPECT_EQ(header.format, image.format);
    EXPECT_EQ(header.size, (Size{3, 5}));
    EXPECT_EQ(header.orientation, 1);
    EXPECT_EQ(header.channels, image.samples.channels);
    EXPECT_EQ(header.bits, std::max(image.samples.bits, 8));
    EXPECT_EQ(header.jpeg, nullptr);
  });
  EXPECT_EQ(scratch_.used(), 0);
}

TEST_F(ImageForms, AJpegsHeaderComesWithItsOwn) {
  const auto file =
      encode_jpeg(make_picture(9, 20, 1), {.color = JpegOptions::Color::grey, .orientation = 6});
  const ImageHeader header = read_image_header(file, scratch_);
  EXPECT_EQ(header.format, "JPEG");
  EXPECT_EQ(header.size, (Size{9, 20}));
  EXPECT_EQ(header.orientation, 6);
  EXPECT_EQ(header.channels, 1);
  EXPECT_EQ(header.jpeg->file.data(), file.data());
}

TEST_F(ImageForms, AHeaderFindsAnOrientationBeforeOrAfterThePixels) {
  const Samples grey = noise(1, 8);
  const auto turned = [&](std::uint32_t orientation) {
    return tiff_file(grey, {{photometric_tag, {1}}, {orientation_tag, {orientation}}});
  };
  const auto orientation_of = [&](const std::string& file) {
    return read_image_header(file_bytes(file), scratch_).orientation;
  };
  const std::string third = png_chunk("eXIf", turned(3));
  std::string sixth = png_chunk("eXIf", turned(6));
  EXPECT_EQ(orientation_of(turned(8)), 8);
  EXPECT_EQ(orientation_of(png_file(grey, {}, third)), 3);
  EXPECT_EQ(orientation_of(png_file(grey, sixth, third)), 6);
  EXPECT_EQ(orientation_of(png_file(grey) + third), 1);
  ++sixth.back();  // Its checksum.
  EXPECT_EQ(orientation_of(png_file(grey, sixth, third)), 3);
}

TEST_F(ImageForms, EveryFileGivesEveryFormOfColors) {
  for_each_image([&](const KnownImage& image) {
    for (const int channels : {1, 3, 4}) {
      for (const DType dtype : {DType::uint8, DType::uint16}) {
        for (const bool has_background : {false, true}) {
          PixelForm form{.channels = channels, .dtype = dtype};
          if (has_background) form.background = {250, 20, 130};
          // Scaling, blending and luma each round by half a level, and a high byte is off by less
          // than one. The levels of a file of 8 bits are 257 apart in uint16. Luma's weights have
          // 16 bits.
          const double level = dtype == DType::uint16 && image.samples.bits <= 8 ? 257 : 1;
          const bool rounds =
              image.samples.bits == 16 && (dtype == DType::uint8 || image.highest < 65535);
          const double error =
              (rounds ? 1 : 0) + (has_background ? 1 : 0) + (channels == 1 ? 1 : 0);
          EXPECT_THAT(decode(image.file, form),
                      Pointwise(DoubleNear(level * error + 1e-6), plain_colors(image, form)))
              << channels << " of " << to_string(dtype) << ", background " << has_background;
        }
      }
    }
  });
}

TEST_F(ImageForms, EveryFileGivesItsStoredNumbersInAnyTypeThatHoldsThem) {
  for_each_image([&](const KnownImage& image) {
    const int channels = image.samples.channels;
    const std::vector<std::uint32_t>& values = image.samples.values;
    for (const DType dtype : {DType::uint8, DType::uint16, DType::int64, DType::float32}) {
      if (dtype == DType::uint8 && image.samples.bits == 16) continue;
      EXPECT_EQ(numbers_of(image.file, channels, dtype), Numbers(values.begin(), values.end()));
      // Alpha is dropped, and one number is repeated.
      Numbers three;
      for (int i = 0; i < 45; ++i)
        three.push_back(values[i / 3 * channels + (channels < 3 ? 0 : i % 3)]);
      EXPECT_EQ(numbers_of(image.file, 3, dtype), three);
    }
  });
}

TEST_F(ImageForms, GreyIsPillowsAndEightBitsAreTheHighOnes) {
  const std::string primaries = png_file({3, 3, 8, {255, 0, 0, 0, 255, 0, 0, 0, 255}});
  EXPECT_THAT(decode(primaries, {.channels = 1}), ElementsAre(76, 150, 29));
  EXPECT_THAT(decode(png_file({2, 1, 16, {0x12FF, 0xFF00}}), {.channels = 1}),
              ElementsAre(0x12, 0xFF));
}

TEST_F(ImageForms, ANumberThatDoesNotFitNamesTheTypeThatHoldsIt) {
  EXPECT_THAT(numbers_of(png_file({2, 1, 16, {3, 255}}), 1), ElementsAre(3, 255));
  EXPECT_ERROR(
      BadImage,
      "the value 256, which uint8 does not hold; start the pipeline with decode(dtype=uint16)",
      numbers_of(png_file({2, 1, 16, {3, 256}}), 1));
  EXPECT_ERROR(BadImage, "the value 128, which int8",
               numbers_of(png_file({1, 1, 8, {128}}), 1, DType::int8));
}

TEST_F(ImageForms, AFileInColorGivesOneNumberOnlyIfItIsGrey) {
  EXPECT_THAT(numbers_of(png_file({2, 4, 8, {7, 7, 7, 1, 9, 9, 9, 2}}), 1), ElementsAre(7, 9));
  for (const std::uint32_t blue : {0x0001U, 0x0100U}) {
    EXPECT_ERROR(BadImage, "decode(channels=3)",
                 numbers_of(png_file({2, 3, 16, {7, 7, 7, 0, 0, blue}}), 1, DType::uint16));
  }
}

TEST_F(ImageForms, ATiffOfFloatsOrWideIntegersGivesOnlyNumbers) {
  const auto band = [](int bits, std::uint32_t format, std::uint32_t first, std::uint32_t second) {
    return tiff_file({2, 1, bits, {first, second}},
                     {{photometric_tag, {1}}, {sample_format_tag, {format}}});
  };
  const std::string depth =
      band(32, 3, std::bit_cast<std::uint32_t>(1.5F), std::bit_cast<std::uint32_t>(NAN));
  EXPECT_EQ(read_image_header(file_bytes(depth), scratch_).bits, 32);
  for (const DType dtype : {DType::float32, DType::float64})
    EXPECT_THAT(numbers_of(depth, 1, dtype), ElementsAre(1.5, ::testing::IsNan()));
  EXPECT_ERROR(BadImage,
               "1.5, which uint16 does not hold; start the pipeline with decode(dtype=float32)",
               numbers_of(depth, 1, DType::uint16));
  EXPECT_ERROR(BadImage, "floating-point samples is not supported, except as a mask",
               decode(depth));
  EXPECT_THAT(numbers_of(band(16, 2, 0xFFFF, 2), 1, DType::float32), ElementsAre(-1, 2));
  EXPECT_THAT(numbers_of(band(32, 2, ~0U, 2), 1, DType::int8), ElementsAre(-1, 2));
  const std::string wide = band(32, 1, (1 << 24) + 1, 2);
  EXPECT_THAT(numbers_of(wide, 1, DType::int64), ElementsAre(16777217, 2));
  EXPECT_ERROR(BadImage, "decode(dtype=uint32)", numbers_of(wide, 1, DType::float32));
}

TEST_F(ImageForms, ATiffsTagSaysWhatItsFourthSampleIs) {
  const Samples pixel{1, 4, 8, {10, 20, 51, 51}};
  const auto with_meaning = [&](std::uint32_t meaning) {
    return tiff_file(pixel, {{photometric_tag, {2}}, {extra_samples_tag, {meaning}}});
  };
  EXPECT_THAT(decode(with_meaning(0), {.channels = 4}), ElementsAre(10, 20, 51, 255));
  EXPECT_THAT(decode(with_meaning(1), {.channels = 4}), ElementsAre(50, 100, 255, 51));
  EXPECT_THAT(decode(with_meaning(1)), ElementsAre(10, 20, 51));
  EXPECT_THAT(decode(tiff_file(pixel, {{photometric_tag, {2}}}), {.channels = 4}),
              ElementsAre(10, 20, 51, 51));
}

TEST_F(ImageForms, WhereZeroIsWhiteOnlyColorsAreInverted) {
  const Samples bits{2, 1, 1, {0, 1}};
  for (const std::string& file :
       {tiff_file(bits, {{photometric_tag, {0}}}), std::string("P1 2 1 01")}) {
    EXPECT_THAT(decode(file, {.channels = 1}), ElementsAre(255, 0));
    EXPECT_THAT(numbers_of(file, 1), ElementsAre(0, 1));
  }
}

TEST_F(ImageForms, ABmpOfTenBitsFillsSixteen) {
  const std::string file = bmp_file({1, 3, 10, {1023, 512, 1}});
  EXPECT_EQ(read_image_header(file_bytes(file), scratch_).bits, 16);
  EXPECT_THAT(decode(file, {.dtype = DType::uint16}), ElementsAre(65535, 0x8020, 0x0040));
  EXPECT_THAT(decode(file), ElementsAre(255, 128, 0));
}

/// Transparent black with some pixels of RGBA in its second row.
std::string on_transparent_black(const std::vector<std::uint32_t>& pixels) {
  Samples samples{8, 4, 8, std::vector<std::uint32_t>(8 * 8 * 4)};
  std::ranges::copy(pixels, samples.values.begin() + 8 * 4);
  return png_file(samples);
}

TEST_F(ImageForms, ADrawingThatIsOnlyInAlphaIsBadUnlessAlphaIsUsed) {
  const std::string black(3 * 128, '\0');
  const Samples indices{2, 1, 8, {0, 1}};
  for (const std::string& file : {
           on_transparent_black({0, 0, 0, 255, 0, 0, 0, 90}),
           on_transparent_black({9, 9, 12, 255, 32, 32, 0, 8}),  // Nearly black, with a noisy edge.
           png_file({2, 2, 16, {65535, 0, 65535, 30000}}),
           png_file(indices, png_chunk("PLTE", black) + png_chunk("tRNS", {"\0", 1})),
           gif_file(indices, black, 0),
       }) {
    EXPECT_ERROR(BadImage, "decode(background=[255, 255, 255]) or decode(channels=4)",
                 decode(file));
    EXPECT_ERROR(BadImage, "only in its alpha",
                 decode(file, {.channels = 1, .dtype = DType::uint16}));
    EXPECT_EQ(decode(file, {.channels = 4})[3], 0);
    EXPECT_EQ(decode(file, {.background = {{1, 2, 3}}})[2], 3);
    EXPECT_EQ(interleaved_numbers(verify_image(file_bytes(file), scratch_).pixels, DType::uint8),
              decode(file, {.refuses_lost_alpha = false}));
    EXPECT_NO_THROW(numbers_of(file, 3, DType::uint16));
  }
}

TEST_F(ImageForms, CutOutsAndBlankPicturesAreGood) {
  EXPECT_EQ(decode(on_transparent_black({200, 0, 0, 255}))[3 * 8], 200);
  EXPECT_EQ(decode(on_transparent_black({}))[0], 0);
  EXPECT_EQ(decode(png_file({2, 2, 8, {255, 255, 255, 250}}))[0], 255);
  // Black strokes on transparent white, and a faint picture with one opaque pixel.
  EXPECT_THAT(decode(png_file({2, 2, 8, {255, 0, 0, 255}}), {.channels = 1}), ElementsAre(255, 0));
  EXPECT_THAT(decode(png_file({3, 2, 8, {0, 255, 99, 9, 200, 9}}), {.channels = 1}),
              ElementsAre(0, 99, 200));
}

TEST_F(ImageForms, SixteenBitsThatUseASixteenthOfTheRangeAreBadAsBytes) {
  const Samples scan{2, 1, 16, {0, 4095}};
  for (const std::string& file :
       {png_file(scan), tiff_file(scan, {{photometric_tag, {1}}}), pnm_file(scan, 65535),
        png_file({2, 2, 16, {0, 65535, 4095, 0}})}) {
    EXPECT_ERROR(BadImage, "its highest value is 4095 of a possible 65535", decode(file));
    EXPECT_ERROR(BadImage, "decode(dtype=uint16)", decode(file, {.channels = 4}));
    EXPECT_THAT(decode(file, {.channels = 1, .dtype = DType::uint16}), ElementsAre(0, 4095));
    EXPECT_EQ(*verify_image(file_bytes(file), scratch_).pixels.at(2, 0, 1), 15);
  }
  EXPECT_EQ(decode(png_file({1, 1, 16, {0}}))[0], 0);
  EXPECT_EQ(decode(png_file({1, 2, 16, {4096, 0}}))[0], 16);
  EXPECT_EQ(decode(png_file({1, 3, 16, {0, 0, 0, 1, 1, 4096}}))[5], 16);
  EXPECT_EQ(decode(pnm_file(scan, 4095))[3], 255);
}

TEST_F(ImageForms, RgbBytesConvertAsAFileOfThemDoes) {
  const Tensor picture = make_picture(3, 5, 1);
  const ImageView planes =
      ImageView::planar(picture.values<std::uint8_t>().data(), 3, {3, 5}).mirrored();
  const ImageView same = convert_rgb(planes, {}, scratch_);
  EXPECT_EQ(same.origin, planes.origin);
  EXPECT_EQ(scratch_.used(), 0);
  const Numbers levels = interleaved_numbers(same, DType::uint8);
  const std::string png = png_file({5, 3, 8, {levels.begin(), levels.end()}});
  for (const PixelForm& form :
       {PixelForm{.channels = 1}, PixelForm{.channels = 4}, PixelForm{.dtype = DType::uint16},
        PixelForm{.dtype = DType::int32, .keeps_numbers = true}}) {
    EXPECT_EQ(interleaved_numbers(convert_rgb(planes, form, scratch_), form.dtype),
              decode(png, form));
  }
  EXPECT_ERROR(BadImage, "decode(channels=3)",
               convert_rgb(planes, {.channels = 1, .keeps_numbers = true}, scratch_));
}

TEST_F(ImageForms, OrdinaryFilesTakeNoMoreMemoryThanTheirRgb) {
  constexpr int area = 300 * 300;
  constexpr int tables = 4096;
  const Samples grey{300, 1, 8, std::vector<std::uint32_t>(area)};
  const Samples rgb{300, 3, 8, std::vector<std::uint32_t>(3 * area)};
  for (const std::string& file :
       {png_file(grey), png_file(rgb), bmp_file(grey, palette_bytes(256))}) {
    scratch_.reset();
    decode_image(file_bytes(file), {}, scratch_);
    EXPECT_LE(scratch_.used(), 3 * area + tables);
  }
}

}  // namespace
}  // namespace headrace::detail
