#include <csetjmp>
#include <cstdio>

// clang-format off
#include <jpeglib.h>
// clang-format on

#include "src/codecs/formats.h"
#include "src/codecs/jpeg/decoder.h"
#include "src/codecs/jpeg/entropy.h"
#include "src/codecs/jpeg/indexed.h"
#include "src/image/bad_image.h"
#include "src/image/write_pixels.h"
#include "src/plan/cache/checked_jpegs.h"
#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/streams.h"

namespace headrace::detail {
namespace {

using namespace headrace::testing;
using JpegFile = std::vector<std::uint8_t>;

/// Whether libjpeg's ordinary decode of a whole file warns or fails.
bool libjpeg_complains(const JpegFile& file) {
  std::jmp_buf exit{};
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg.client_data = &exit;
  errors.error_exit = [](j_common_ptr codec) {
    std::longjmp(*static_cast<std::jmp_buf*>(codec->client_data), 1);
  };
  errors.emit_message = [](j_common_ptr codec, int level) {
    if (level < 0) codec->err->error_exit(codec);
  };
  std::vector<std::uint8_t> line(4 * JPEG_MAX_DIMENSION);
  if (setjmp(exit) != 0) {
    jpeg_destroy_decompress(&jpeg);
    return true;
  }
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, file.data(), file.size());
  jpeg_read_header(&jpeg, TRUE);
  jpeg_start_decompress(&jpeg);
  for (JSAMPROW row = line.data(); jpeg.output_scanline < jpeg.output_height;) {
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_decompress(&jpeg);
  jpeg_destroy_decompress(&jpeg);
  return false;
}

class DamagedJpeg : public ::testing::Test {
 protected:
  /// A copy with one of the faults of disks and transfers in its compressed data.
  JpegFile damaged(JpegFile file) {
    const std::int64_t first = std::ssize(file) - std::ssize(read_jpeg_header(file).scan);
    const std::int64_t start = random_.integer(first, std::ssize(file) - 3);
    const std::int64_t length = random_.integer(1, (std::ssize(file) - 2 - start + 3) / 4);
    const std::span part = std::span(file).subspan(start, length);
    const JpegFile copy(part.begin(), part.end());
    switch (random_.integer(0, 4)) {
      case 0:
        part[0] ^= 1 << random_.integer(0, 7);
        break;
      case 1:
        // Short of the end, where a few zeros could be codes and then padding.
        std::ranges::fill(part.first(part.size() - 1), 0);
        break;
      case 2:
        std::ranges::generate(part, [&] { return random_.integer(0, 254); });
        break;
      case 3:
        file.erase(file.begin() + start, file.begin() + start + length);
        break;
      default:
        file.insert(file.begin() + start, copy.begin(), copy.end());
    }
    return file;
  }

  Tensor decode(const JpegFile& file, const JpegPart& part, JpegCheck& check) {
    const ImageView image = decoder_.decode(read_jpeg_header(file), part, check, scratch_);
    Tensor pixels(DType::uint8, {3, image.size.height, image.size.width});
    write_pixels(image, pixels.values<std::uint8_t>().data());
    return pixels;
  }

  /// Why the first pixel cannot be had; empty if it can.
  std::string refusal(const JpegFile& file, int reduction = 1) {
    scratch_.reset();
    try {
      JpegCheck check;
      decode(file, {Window::whole({1, 1}), reduction}, check);
      return {};
    } catch (const BadImage& error) {
      return error.what();
    }
  }

  /// Returns whether libjpeg complains.
  bool expect_refusal_where_libjpeg_complains(const JpegFile& file) {
    const bool complains = libjpeg_complains(file);
    const bool is_refused = !refusal(file).empty();
    EXPECT_TRUE(is_refused || !complains);
    if (is_refused && refusal(file).starts_with("the JPEG is damaged")) {
      EXPECT_FALSE(index_jpeg(read_jpeg_header(file), scratch_));
    }
    return complains;
  }

  Random random_{1, "damage", {}};
  Budget budget_{std::size_t{1} << 32};
  Scratch scratch_{budget_, Use::scratch};
  JpegDecoder decoder_;
};

/// One of each way through the decoders.
const std::array<JpegOptions, 5> codings = {{{},
                                             {.restart_interval = 5, .optimised = true},
                                             {.progressive = true},
                                             {.across = 4, .down = 1},
                                             {.color = JpegOptions::Color::cmyk}}};

TEST_F(DamagedJpeg, WhateverLibjpegComplainsOfIsRefusedForAnyWindow) {
  int complaints = 0;
  for (int trial = 0; trial < 600 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const JpegFile file = encode_jpeg(make_picture(64, 80, trial), random_jpeg_options(random_));
    complaints += expect_refusal_where_libjpeg_complains(damaged(file)) ? 1 : 0;
  }
  EXPECT_GT(complaints, 300);
}

TEST_F(DamagedJpeg, RealPhotographsAreGoodAndTheirDamagedCopiesAreRefused) {
  SKIP_WITHOUT_REAL_DATA();
  const std::filesystem::path folder = real_data() / "imagenet";
  const Dataset photographs = open(folder);
  int complaints = 0;
  for (std::size_t index = 0; index < photographs.size() && !HasFailure(); ++index) {
    SCOPED_TRACE(photographs.key(index));
    const JpegFile file = read_file(folder / photographs.key(index));
    EXPECT_EQ(refusal(file), "");
    complaints += expect_refusal_where_libjpeg_complains(damaged(file)) ? 1 : 0;
  }
  EXPECT_GT(complaints, 150);
}

TEST_F(DamagedJpeg, PaddingBeforeTheEndMarkerIsNoDamageButOtherBytesAre) {
  for (const JpegOptions& options : codings) {
    const JpegFile file = encode_jpeg(make_picture(48, 64, 1), options);
    const auto with_extra = [&](std::size_t count, std::uint8_t byte) {
      JpegFile longer = file;
      longer.insert(longer.end() - 2, count, byte);
      return longer;
    };
    for (const std::size_t count : {1, 2, 9, 500}) {
      for (const std::uint8_t byte : {0x00, 0xFF}) {
        JpegCheck check;
        EXPECT_EQ(decode(with_extra(count, byte), Window::whole({48, 64}), check),
                  decode_jpeg(file));
      }
    }
    EXPECT_THAT(refusal(with_extra(20, 0x5A)), HasSubstr("accept_damage"));
  }
}

TEST_F(DamagedJpeg, AnEndThatWasWipedWithZerosIsNotTakenForPadding) {
  for (const JpegOptions& options : codings) {
    JpegFile file = encode_jpeg(make_picture(256, 256, 2), options);
    std::fill(file.end() - 500, file.end() - 2, 0);
    file.insert(file.end() - 2, 20'000, 0);
    EXPECT_THAT(refusal(file), HasSubstr("the JPEG is damaged"));
  }
}

TEST_F(DamagedJpeg, ARunPastTheEndOfABlockIsRefusedThoughLibjpegIsSilent) {
  // One grey block, in the standard tables: no DC change, and then four runs of 16 zeros.
  JpegFile file = encode_jpeg(make_picture(8, 8, 3), {.color = JpegOptions::Color::grey});
  file.resize(file.size() - read_jpeg_header(file).scan.size());
  file.insert(file.end(), {0x3F, 0xCF, 0xF9, 0xFF, 0x00, 0x3F, 0xE7, 0xFF, 0xD9});
  EXPECT_FALSE(libjpeg_complains(file));
  on_each_instruction_set([&] { EXPECT_THAT(refusal(file), HasSubstr("more than 64")); });
  EXPECT_FALSE(index_jpeg(read_jpeg_header(file), scratch_));
}

TEST_F(DamagedJpeg, ColorsPastWhatEightBitsGiveAreRefusedAndWhiteIsNot) {
  Tensor white(DType::uint8, {3, 32, 32});
  std::ranges::fill(white.values<std::uint8_t>(), 255);
  JpegFile file = encode_jpeg(white, {.quality = 100});
  EXPECT_EQ(refusal(file), "");
  // The first step of the first table is that of luma's DC terms.
  const std::array<std::uint8_t, 2> tables = {0xFF, marker::quantisation_tables};
  std::ranges::search(file, tables).begin()[5] = 2;
  EXPECT_FALSE(libjpeg_complains(file));
  EXPECT_THAT(refusal(file), HasSubstr("its colors drift out of range"));
}

TEST_F(DamagedJpeg, AFewStrayBytesFromACameraAreNoDamage) {
  const JpegFile file = encode_jpeg(make_picture(48, 64, 1));
  JpegFile longer = file;
  longer.insert(longer.end() - 2, {0xD4, 0x69, 0x0B, 0xCE, 0xDE});
  JpegCheck check;
  EXPECT_EQ(decode(longer, Window::whole({48, 64}), check), decode_jpeg(file));
}

TEST_F(DamagedJpeg, AcceptedDamageGivesLibjpegsPixels) {
  for (const JpegOptions& options : codings) {
    JpegFile file = encode_jpeg(make_picture(48, 64, 4), options);
    file.erase(file.end() - 60, file.end() - 2);
    EXPECT_THAT(refusal(file), HasSubstr("the JPEG is damaged"));
    JpegCheck check{Damage::accepted};
    EXPECT_EQ(decode(file, Window::whole({48, 64}), check), decode_jpeg(file));
    EXPECT_FALSE(check.result);
  }
}

TEST_F(DamagedJpeg, WindowsFromEntryPointsEqualThoseFromAWholePass) {
  std::size_t points = 0;
  for (int trial = 0; trial < 40; ++trial) {
    const Size size{static_cast<int>(random_.integer(9, 200)), 240};
    const JpegOptions options{.across = 1 + trial % 2,
                              .down = 1 + trial / 2 % 2,
                              .quality = 100,
                              .restart_interval = trial % 3 * trial};
    const JpegFile file = encode_jpeg(make_picture(size.height, size.width, trial), options);
    JpegCheck kept{.room = static_cast<std::size_t>(trial)};
    decode(file, Window::whole({1, 1}), kept);
    ASSERT_TRUE(kept.result);
    ASSERT_LE(kept.result->entry_points.size(), kept.room);
    points += kept.result->entry_points.size();
    for (int windows = 0; windows < 10; ++windows) {
      const auto top = static_cast<int>(random_.integer(0, size.height - 9));
      const auto left = static_cast<int>(random_.integer(0, size.width - 30));
      // Large ones are decoded as several streams.
      const Window window = windows % 2 == 0
                                ? Window{{top, top + 9}, {left, left + 30}}
                                : Window{{top / 3, size.height}, {left / 3, left / 4 + 180}};
      JpegCheck fresh;
      const auto expected = decode(file, window, fresh);
      on_each_instruction_set([&] { EXPECT_EQ(decode(file, window, kept), expected) << trial; });
    }
    scratch_.reset();
  }
  EXPECT_GT(points, 200);
}

TEST_F(DamagedJpeg, TilesOfNoiseAreRefusedOrDecodedWithinTheirBytes) {
  const JpegFile file = encode_jpeg(make_picture(64, 600, 1), {.across = 1, .down = 1});
  for (int trial = 0; trial < 60; ++trial) {
    IndexedJpeg jpeg = *index_jpeg(read_jpeg_header(file), scratch_);
    std::vector<Bytes> tiles(jpeg.tiles.begin(), jpeg.tiles.end());
    Bytes& tile = tiles[trial % tiles.size()];
    // The sanitizer sees any read past this copy. Its first entry point stays.
    std::vector<std::uint8_t> noise(tile.size() + scan_padding);
    for (std::uint8_t& byte : noise) byte = trial % 3 == 0 ? 0xFF * (trial % 2) : random_() % 256;
    std::copy_n(tile.begin(), 10, noise.begin());
    tile = {noise.data(), tile.size()};
    jpeg.tiles = tiles;
    const bool has_no_code = trial % 6 == 3;
    try {
      EXPECT_EQ(decode_indexed(jpeg, Window::whole({64, 600}), scratch_).size, (Size{64, 600}));
      EXPECT_FALSE(has_no_code) << trial;
    } catch (const BadImage& error) {
      EXPECT_THAT(error.what(), HasSubstr("damaged"));
    }
    scratch_.reset();
  }
}

TEST(CheckedJpegs, EveryExampleGetsItsShareWithinTheCap) {
  constexpr std::size_t examples = 1000;
  CheckedJpegs checked(104 * examples, examples);
  ASSERT_EQ(checked.room(), 8);
  std::vector<EntryPoint> points(checked.room());
  for (std::uint32_t index = 0; index < examples; ++index) {
    EXPECT_FALSE(checked.find(index));
    points.back().bit = index;
    checked.keep(index, {index, points});
  }
  for (std::uint32_t index = 0; index < examples; ++index) {
    const CheckedJpeg found = checked.find(index).value();
    EXPECT_EQ(found.checksum, index);
    EXPECT_EQ(std::uint32_t{found.entry_points.back().bit}, index);
  }
  CheckedJpegs too_small(20 * examples, examples);
  too_small.keep(0, {});
  EXPECT_FALSE(too_small.find(0));
}

}  // namespace
}  // namespace headrace::detail
