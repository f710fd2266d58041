#include "src/codecs/jpeg/decoder.h"

#include <fstream>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <zlib.h>

#include "src/codecs/formats.h"
#include "src/codecs/jpeg/indexed.h"
#include "src/codecs/jpeg/partial_decode.h"
#include "src/image/bad_image.h"
#include "src/image/plain_moves.h"
#include "src/image/shape.h"
#include "src/image/write_pixels.h"
#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/streams.h"

namespace headrace::detail {
namespace {

using namespace headrace::testing;
using File = std::vector<std::uint8_t>;

Tensor to_tensor(const ImageView& image) {
  Tensor tensor(DType::uint8, {image.channels, image.size.height, image.size.width});
  write_pixels(image, tensor.values<std::uint8_t>().data());
  return tensor;
}

Tensor cropped(const Tensor& image, const Window& window) {
  Route route;
  route.start(image_size(image.shape()));
  route.crop(window);
  return move_plainly(route.moves()[0], image);
}

/// Often at an edge or an MCU's boundary, where the special cases are.
Range random_range(Random& random, int length) {
  const auto place = [&] {
    const std::int64_t near = random.integer(0, length / 8) * 8 + random.integer(-1, 1);
    const std::array<std::int64_t, 4> places = {0, length - 1, near, random.integer(0, length - 1)};
    return static_cast<int>(std::clamp<std::int64_t>(places[random.integer(0, 3)], 0, length - 1));
  };
  const auto [first, last] = std::minmax({place(), place()});
  return {first, last + 1};
}

File::iterator find_marker(File& file, std::uint8_t code) {
  return std::ranges::search(file, std::array<std::uint8_t, 2>{0xFF, code}).begin();
}

class Jpeg : public ::testing::Test {
 protected:
  ImageView decode(const JpegHeader& header, const JpegPart& part) {
    JpegCheck check{damage_};
    return decoder_.decode(header, part, check, scratch_);
  }

  /// Every way of decoding, on the whole image and on random windows.
  void expect_windows_match(const File& file, int windows) {
    const Tensor whole = decode_jpeg(file);
    const JpegHeader header = read_jpeg_header(file);
    const Size size = header.format.grid.image;
    const std::optional<IndexedJpeg> indexed = index_jpeg(header, scratch_);
    indexed_count_ += indexed ? 1 : 0;
    for (Window window = Window::whole(size); windows-- > 0;) {
      SCOPED_TRACE(::testing::Message() << window.rows.begin << ':' << window.rows.end << ' '
                                        << window.columns.begin << ':' << window.columns.end);
      const Tensor expected = cropped(whole, window);
      ASSERT_EQ(to_tensor(decode(header, window)), expected);
      ASSERT_EQ(to_tensor(decode_partially(header, window, scratch_, Damage::accepted)), expected);
      if (indexed) {
        ASSERT_EQ(to_tensor(decode_indexed(*indexed, window, scratch_)), expected);
      }
      window = {random_range(random_, size.height), random_range(random_, size.width)};
    }
    scratch_.reset();
  }

  /// The message of the `BadImage` that decoding a corner throws; empty if it throws none.
  std::string failure(const File& file) {
    try {
      const ImageHeader header = read_image_header(file, scratch_);
      if (header.jpeg != nullptr) {
        decode(*header.jpeg, Window::whole({1, 1}));
      } else {
        decode_image(file, {}, scratch_);
      }
    } catch (const BadImage& error) {
      return error.what();
    }
    return {};
  }

  Random random_{1, "jpeg", {}};
  Budget budget_{std::size_t{1} << 32};
  Scratch scratch_{budget_, Use::scratch};
  JpegDecoder decoder_;
  Damage damage_ = Damage::refused;
  int indexed_count_ = 0;
};

TEST_F(Jpeg, WindowsEqualAWholeDecodeForEveryKindOfFileAndInstructionSet) {
  on_each_instruction_set([&] {
    for (int trial = 0; trial < 120 && !HasFailure(); ++trial) {
      const JpegOptions options = random_jpeg_options(random_);
      const auto height = static_cast<int>(random_.integer(1, 70));
      const auto width = static_cast<int>(random_.integer(1, trial % 10 == 0 ? 700 : 70));
      SCOPED_TRACE(::testing::Message() << "trial " << trial << ", " << height << 'x' << width);
      expect_windows_match(encode_jpeg(make_picture(height, width, random_()), options), 8);
    }
  });
  EXPECT_GT(indexed_count_, 50);
}

TEST_F(Jpeg, ReducedWindowsEqualLibjpegsScaledDecodeFromTheFileAndFromItsIndex) {
  int compared = 0;
  on_each_instruction_set([&] {
    for (int trial = 0; trial < 60 && !HasFailure(); ++trial) {
      const File file =
          encode_jpeg(make_picture(random_.integer(1, 70), random_.integer(20, 90), trial),
                      random_jpeg_options(random_));
      const JpegHeader header = read_jpeg_header(file);
      const std::optional<IndexedJpeg> indexed = index_jpeg(header, scratch_);
      if (!indexed) continue;
      const int reduction = 2 << trial % 3;
      const McuGrid& grid = header.format.grid;
      const Size size = cells_in(grid.image, {reduction, reduction});
      const Tensor whole = to_tensor(decode(header, {Window::whole(size), reduction}));
      if (reduction < 8 || grid.mcu.height == grid.mcu.width) {
        ASSERT_EQ(whole, decode_jpeg(file, reduction)) << trial;
        ++compared;
      }
      for (int windows = 0; windows < 4; ++windows) {
        const JpegPart part{{random_range(random_, size.height), random_range(random_, size.width)},
                            reduction};
        const Tensor expected = cropped(whole, part.window);
        ASSERT_EQ(to_tensor(decode(header, part)), expected) << trial;
        ASSERT_EQ(to_tensor(decode_indexed(*indexed, part, scratch_)), expected) << trial;
      }
      scratch_.reset();
    }
  });
  EXPECT_GT(compared, 20);
}

TEST_F(Jpeg, SaturatedNoiseDecodesAsLibjpegDoes) {
  Tensor noise(DType::uint8, {3, 64, 64});
  for (std::uint8_t& value : noise.values<std::uint8_t>()) value = random_() % 2 * 255;
  on_each_instruction_set([&] {
    for (const int quality : {1, 50, 100}) {
      expect_windows_match(encode_jpeg(noise, {.across = 1, .down = 1, .quality = quality}), 2);
    }
  });
}

TEST_F(Jpeg, CommonSamplingsNeedNoLibjpegAndAreIndexedHoweverTheyAreCoded) {
  const Tensor picture = make_picture(40, 50, 1);
  for (const auto& [across, down] : {std::pair{1, 1}, {2, 1}, {1, 2}, {2, 2}}) {
    for (const int restarts : {0, 3}) {
      const File file = encode_jpeg(
          picture,
          {.across = across, .down = down, .restart_interval = restarts, .optimised = true});
      EXPECT_TRUE(decoder_.open_scan(read_jpeg_header(file), scratch_));
    }
    for (const bool arithmetic : {false, true}) {
      const File file = encode_jpeg(
          picture, {.across = across, .down = down, .progressive = true, .arithmetic = arithmetic});
      EXPECT_TRUE(index_jpeg(read_jpeg_header(file), scratch_));
    }
  }
}

TEST_F(Jpeg, EachComponentMayHaveAnySampling) {
  int checked = 0;
  while (checked < 150 && !HasFailure()) {
    JpegOptions options = random_jpeg_options(random_);
    const auto factor = [&] { return 1 << random_.integer(0, 4) / 2; };
    options.across = factor();
    options.down = factor();
    int blocks = options.across * options.down + 1;
    for (auto& [across, down] : options.chroma) blocks += (across = factor()) * (down = factor());
    if (blocks > 10) continue;  // The format's limit for an MCU.
    SCOPED_TRACE(checked++);
    const auto side = [&] { return static_cast<int>(random_.integer(1, 110)); };
    const int height = side();
    expect_windows_match(encode_jpeg(make_picture(height, side(), checked), options), 8);
  }
}

TEST_F(Jpeg, AFileMayHaveUpTo500Scans) {
  damage_ = Damage::accepted;
  File file = encode_jpeg(make_picture(8, 8, 7), {.progressive = true});  // It has 10.
  const File scan(find_marker(file, marker::start_of_scan),
                  find_marker(file, marker::start_of_scan) + 15);
  for (int scans = 10; scans < 500; ++scans) file.insert(file.end() - 2, scan.begin(), scan.end());
  EXPECT_EQ(failure(file), "");
  file.insert(file.end() - 2, scan.begin(), scan.end());
  EXPECT_THAT(failure(file), HasSubstr("up to 500 scans"));
}

TEST_F(Jpeg, AProgressiveFileThatLacksItsLastScansHasConsistentWindows) {
  File file = encode_jpeg(make_picture(90, 90, 2), {.progressive = true});
  auto cut = find_marker(file, marker::start_of_scan);
  cut = std::ranges::search(cut + 2, file.end(), cut, cut + 2).begin();
  cut[1] = marker::end_of_image;
  file.erase(cut + 2, file.end());
  expect_windows_match(file, 40);
  EXPECT_EQ(indexed_count_, 0);
}

TEST_F(Jpeg, ACutOffFileIsBadWhereverItIsCut) {
  for (const bool progressive : {false, true}) {
    const File file = encode_jpeg(make_picture(20, 20, 3), {.progressive = progressive});
    for (std::size_t size = 2; size < file.size(); ++size) {
      ASSERT_THAT(failure(File(file.begin(), file.begin() + size)), HasSubstr("cut off")) << size;
    }
  }
}

TEST_F(Jpeg, BytesAfterTheEndMarkerAreIgnored) {
  File file = encode_jpeg(make_picture(30, 30, 4));
  file.insert(file.end(), 100, 0xAB);
  expect_windows_match(file, 4);
  EXPECT_EQ(indexed_count_, 1);
}

TEST_F(Jpeg, StrayBytesGetOneVerdictFromEveryDecoder) {
  File file = encode_jpeg(make_picture(30, 30, 4));
  file.insert(file.begin() + 2, {0xFF, 0, 'a'});
  expect_windows_match(file, 4);
  EXPECT_EQ(indexed_count_, 1);
  file[3] = 0x80;
  EXPECT_THAT(failure(file), HasSubstr("Unsupported marker"));
  EXPECT_FALSE(index_jpeg(read_jpeg_header(file), scratch_));
}

TEST_F(Jpeg, WhetherAFileIsBadNeverDependsOnTheWindow) {
  int bad = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    damage_ = trial % 2 == 0 ? Damage::refused : Damage::accepted;
    File file = encode_jpeg(make_picture(24, 40, trial), random_jpeg_options(random_));
    file[random_.integer(2, std::ssize(file) - 1)] = random_();
    const auto fails = [&](bool whole) {
      try {
        const JpegHeader header = read_jpeg_header(file);
        const Size size = header.format.grid.image;
        if (size.area() > 100'000)
          return true;  // Its size was hit; that is slow and tells nothing.
        decode(header, Window::whole(whole ? size : Size{1, 1}));
        index_jpeg(header, scratch_);
        return false;
      } catch (const BadImage&) {
        return true;
      }
    };
    ASSERT_EQ(fails(false), fails(true)) << trial;
    bad += fails(false) ? 1 : 0;
    scratch_.reset();
  }
  EXPECT_GT(bad, 100);
}

TEST_F(Jpeg, AStrayMarkerInTheDataGetsOneVerdictAtEveryScale) {
  damage_ = Damage::accepted;
  for (const JpegOptions& options :
       {JpegOptions{}, JpegOptions{.restart_interval = 2}, JpegOptions{.arithmetic = true}}) {
    const File whole = encode_jpeg(make_picture(64, 64, 7), options);
    int decoded = 0;
    for (int code = 1; code < 255; ++code) {
      File file = whole;
      file.end()[-100] = 0xFF;
      file.end()[-99] = code;
      if (!failure(file).empty()) continue;
      const JpegPart half(Window::whole({32, 32}), 2);
      EXPECT_NO_THROW(decode(read_jpeg_header(file), half)) << code;
      scratch_.reset();
      ++decoded;
    }
    EXPECT_GT(decoded, 150);
  }
}

TEST_F(Jpeg, AFileWithAcceptedDamageHasConsistentWindows) {
  File file = encode_jpeg(make_picture(64, 64, 5));
  file.erase(file.end() - 300, file.end() - 2);
  EXPECT_THAT(failure(file), HasSubstr("its data ends before its picture does"));
  damage_ = Damage::accepted;
  expect_windows_match(file, 20);
  EXPECT_EQ(indexed_count_, 0);
}

TEST_F(Jpeg, UnusableFilesSayWhy) {
  EXPECT_EQ(failure({}), "the file is empty");
  EXPECT_THAT(failure({'8', 'B', 'P', 'S'}), HasSubstr("a Photoshop (PSD) image"));
  EXPECT_THAT(failure({'h', 'e', 'l', 'l', 'o'}), HasSubstr("not a JPEG"));
  File file = encode_jpeg(make_picture(8, 8, 6));
  std::fill_n(find_marker(file, marker::baseline_frame) + 5, 4, 0xF0);
  EXPECT_THAT(failure(file), HasSubstr("61680x61680"));
  find_marker(file, marker::baseline_frame)[4] = 12;
  EXPECT_THAT(failure(file), HasSubstr("12-bit"));
}

TEST_F(Jpeg, RealPhotographsDecodeAsLibjpegDoes) {
  SKIP_WITHOUT_REAL_DATA();
  const std::filesystem::path folder = real_data() / "dogs-vs-cats/train";
  const Dataset photographs = open(folder);
  for (std::size_t index = 0; index < 40; ++index) {
    expect_windows_match(read_file(folder / photographs.key(index)), 4);
  }
  EXPECT_EQ(indexed_count_, 40);
}

std::string crc_of_interleaved(const Tensor& image) {
  const auto values = image.values<std::uint8_t>();
  File bytes(values.size());
  for (std::size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = values[i % 3 * (bytes.size() / 3) + i / 3];
  return fmt::format("{:08x}", crc32(0, bytes.data(), bytes.size()));
}

TEST_F(Jpeg, AwkwardFilesGiveTheirExpectedPixelsInEveryWindow) {
  SKIP_WITHOUT_REAL_DATA();
  const std::filesystem::path folder = real_data() / "awkward-images";
  std::ifstream table(folder / "expected.tsv");
  // These are sound, but the default form would leave little of them.
  const std::set<std::string> ruined = {"pillow/16bit.cropped.tif", "pillow/i_trns.png",
                                        "pngsuite/tm3n3p02.png"};
  int checked = 0;
  for (std::string line, name, expect, crc; std::getline(table, line);) {
    std::int64_t width = 0;
    std::int64_t height = 0;
    std::istringstream(line) >> name >> expect >> width >> height >> crc;
    if (ruined.contains(name)) {
      const File file = read_file(folder / name);
      EXPECT_THAT(failure(file), HasSubstr("start the pipeline with decode(")) << name;
      EXPECT_EQ(crc_of_interleaved(to_tensor(verify_image(file, scratch_).pixels)), crc) << name;
      continue;
    }
    const bool is_jpeg = name.ends_with(".jpg");
    if (!is_jpeg && !name.ends_with(".png")) continue;
    SCOPED_TRACE(name);
    const File file = read_file(folder / name);
    ++checked;
    if (expect == "error" || expect == "either") {
      EXPECT_NE(failure(file), "");
      continue;
    }
    EXPECT_EQ(failure(file), "");
    if (is_jpeg) expect_windows_match(file, 6);
    const TempFolder alone;
    alone.write("image.jpg", file);
    const Tensor upright = load_all(open(alone.path()))[0].sources[0];
    EXPECT_EQ(upright.shape(), (Shape{3, height, width}));
    if (expect == "exact") {
      EXPECT_EQ(crc_of_interleaved(upright), crc);
    }
  }
  EXPECT_GT(checked, 40);
}

}  // namespace
}  // namespace headrace::detail
