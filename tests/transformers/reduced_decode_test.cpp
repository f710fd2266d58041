#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/packs.h"
#include "tests/transformers/examples.h"

namespace headrace::testing {
namespace {

TEST(ReducedDecode, GivesTheSameBytesFromFolderCacheAndPack) {
  const TempFolder folder;
  const TempFolder elsewhere;
  write_assorted_images(folder, 40, 1);
  const Dataset files = open(folder.path());
  const Dataset pack = packed(files, elsewhere.path() / "images.hrp");
  for (const std::string call : {"resize(6, 9", "resize(11, bicubic", "random_resized_crop(5, 7"}) {
    SCOPED_TRACE(call);
    const auto epochs = [&](const Dataset& dataset, const char* reduced, std::size_t cache_bytes) {
      const Pipeline pipeline =
          parse_pipeline(call + ", reduced_decode=" + reduced + ") | random_fixed_size_crop(2, 2)");
      return run(DataStream(dataset, ShuffledScheme{.batch_size = 8}) | pipeline,
                 {.cache_bytes = cache_bytes}, 3);
    };
    const std::vector<Delivered> expected = epochs(files, "true", 0);
    EXPECT_NE(epochs(files, "false", 0), expected);
    EXPECT_EQ(epochs(files, "true", 64_MiB), expected);
    EXPECT_EQ(epochs(pack, "true", 0), expected);
    EXPECT_EQ(epochs(pack, "true", 64_MiB), expected);
  }
}

TEST(ReducedDecode, KeepsTheWindowInPlaceToAFractionOfAPixelInEveryOrientation) {
  // Red and green rise by two levels a pixel, so a mean error of one level is half a pixel.
  constexpr int height = 115;
  constexpr int width = 123;
  Tensor ramps(DType::uint8, {3, height, width});
  for (int i = 0; i < height * width; ++i) {
    ramps[0].values<std::uint8_t>()[i] = 2 * (i / width);
    ramps[1].values<std::uint8_t>()[i] = 2 * (i % width);
  }
  const TempFolder folder;
  for (int orientation = 1; orientation <= 8; ++orientation) {
    folder.write(
        std::to_string(orientation) + ".jpg",
        encode_jpeg(ramps, {.across = 1, .down = 1, .quality = 100, .orientation = orientation}));
  }
  for (const int side : {8, 16, 32}) {
    const auto crops = [&](bool reduced) {
      // The edges are left out, as there the filter reaches past the window.
      return load_all(
          open(folder.path()),
          RandomResizedCrop(side, side, {.scale = {0.5, 1}, .reduced_decode = reduced}) |
              CenterCrop(side - 4, side - 4));
    };
    const std::vector<Delivered> exact = crops(false);
    const std::vector<Delivered> reduced = crops(true);
    EXPECT_NE(reduced, exact);
    for (std::size_t i = 0; i < exact.size(); ++i) {
      for (const int channel : {0, 1}) {
        const auto mean = [&](const Delivered& example) {
          const Tensor plane = example.sources[0][channel];
          double sum = 0;
          for (const std::uint8_t level : plane.values<std::uint8_t>()) sum += level;
          return sum / plane.size();
        };
        EXPECT_NEAR(mean(reduced[i]), mean(exact[i]), 0.8) << exact[i].key << ", " << side;
      }
    }
  }
}

TEST(ReducedDecode, ChangesNothingButJpegs) {
  const Tensor picture = make_picture(40, 40, 1);
  const TempFolder folder;
  folder.write("image.png", plain_png(picture));
  const Resize reduced(5, 5, {.reduced_decode = true});
  EXPECT_EQ(transformed(picture, reduced), transformed(picture, Resize(5, 5)));
  EXPECT_EQ(load_all(open(folder.path()), reduced)[0].sources[0], transformed(picture, reduced));
}

}  // namespace
}  // namespace headrace::testing
