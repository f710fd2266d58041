// The transformers that move pixels. tests/cli compares resampling with Pillow's.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/transformers/examples.h"

namespace headrace::testing {
namespace {

using Pixels = std::vector<std::uint8_t>;

/// One channel whose pixels count up from 0, row by row.
Tensor counting(int height, int width) {
  Pixels pixels(height * width);
  std::iota(pixels.begin(), pixels.end(), 0);
  return {pixels, {1, height, width}};
}

Pixels first_pixels(const std::vector<Delivered>& examples) {
  Pixels pixels;
  for (const Delivered& example : examples) {
    pixels.push_back(example.sources[0].values<std::uint8_t>()[0]);
  }
  return pixels;
}

Shape shape_after(int height, int width, const Pipeline& pipeline) {
  const Dataset blank = one_example({{"features", Tensor(DType::uint8, {height, width})}});
  return schema_after(blank, pipeline)["features"].shape;
}

TEST(MinimumImageDimensions, EachSideIsTheCeilingOfItsScaledLengthInDouble) {
  int rounded_past_the_minimum = 0;
  for (int height = 1; height < 300; height += 2) {
    for (const int width : {1, 49, 199, 200, 201, 500}) {
      const double factor = std::max({1.0, 200.0 / width, 250.0 / height});
      const Shape expected = {std::lround(std::ceil(height * factor)),
                              std::lround(std::ceil(width * factor))};
      ASSERT_EQ(shape_after(height, width, MinimumImageDimensions(250, 200)), expected);
      rounded_past_the_minimum += expected[0] > 250 && expected[1] > 200 && factor > 1 ? 1 : 0;
    }
  }
  // Exact arithmetic would always put one side at its minimum.
  EXPECT_GT(rounded_past_the_minimum, 0);
}

TEST(MinimumImageDimensions, RepeatsPixelsByDefaultAndNeverShrinks) {
  const Tensor repeated(Pixels{0, 0, 1, 1, 0, 0, 1, 1}, {1, 2, 4});
  EXPECT_EQ(load_all(copies_of(counting(1, 2), 1), MinimumImageDimensions(2, 2))[0].sources[0],
            repeated);
  EXPECT_EQ(transformed(counting(9, 7), MinimumImageDimensions(3, 7)), counting(9, 7));
}

TEST(Resampling, EachFilterGivesItsOwnValues) {
  const Tensor edge(Pixels{100, 200}, {1, 2});
  const std::vector<std::pair<Resample, Pixels>> cases = {
      {Resample::nearest, {100, 100, 200, 200}},
      {Resample::bilinear, {100, 125, 175, 200}},
      {Resample::bicubic, {91, 121, 179, 209}}};
  for (const auto& [filter, row] : cases) {
    EXPECT_EQ(transformed(edge, Resize(1, 4, {filter})), Tensor(row, {1, 4}));
    EXPECT_EQ(transformed(edge, MinimumImageDimensions(1, 4, {filter}))[1], Tensor(row, {4}));
  }
  EXPECT_EQ(transformed(edge, Resize(1, 4)), Tensor(cases[1].second, {1, 4}));
}

TEST(Resampling, FloatsAreNotRoundedAndWideIntegersNeedNearest) {
  EXPECT_EQ(transformed(Tensor(std::vector{0.F, 1.F}, {1, 2}), Resize(1, 4)),
            Tensor(std::vector{0.F, 0.25F, 0.75F, 1.F}, {1, 4}));
  const auto ids = Tensor(std::vector{70000, -1}, {1, 2});
  EXPECT_EQ(transformed(ids, Resize(1, 4, {Resample::nearest})),
            Tensor(std::vector{70000, 70000, -1, -1}, {1, 4}));
  EXPECT_ERROR(UsageError, "use resample=nearest", transformed(ids, Resize(1, 4)));
}

TEST(Resize, RefusesAnImageThatWouldBeHugeBetweenTheTwoPasses) {
  const Tensor thread(DType::uint8, {1, 1'000'000, 1});
  EXPECT_ERROR(DataError, "making it 8x1024 would pass the limit",
               transformed(thread, Resize(8, 1024)));
}

TEST(Resize, TheShorterSideGetsTheLengthAndTheLongerIsRoundedDown) {
  EXPECT_EQ(shape_after(375, 500, Resize(256)), (Shape{256, 341}));
  EXPECT_EQ(shape_after(5, 3, Resize(4)), (Shape{6, 4}));
  EXPECT_EQ(load_all(copies_of(counting(5, 3), 1), Resize(4))[0].sources[0].shape(),
            (Shape{1, 6, 4}));
}

TEST(CenterCrop, HalvesRoundToEven) {
  const Pixels corners = {0, 0, 1, 2, 2, 2, 3, 4};
  for (int spare = 0; spare < std::ssize(corners); ++spare) {
    const Tensor expected(Pixels{corners[spare]}, {1, 1, 1});
    EXPECT_EQ(transformed(counting(1, spare + 1), CenterCrop(1, 1)), expected);
    EXPECT_EQ(transformed(counting(spare + 1, 1), CenterCrop(1, 1)), expected);
  }
  EXPECT_EQ(transformed(counting(4, 5), CenterCrop(2, 3)),
            Tensor(Pixels{6, 7, 8, 11, 12, 13}, {1, 2, 3}));
}

TEST(RandomFixedSizeCrop, EveryOffsetIsEquallyLikelyBothEndsIncluded) {
  constexpr int expected = 200;
  const Dataset copies = copies_of(counting(5, 8), 20 * expected);
  const Pixels corners = first_pixels(load_all(copies, RandomFixedSizeCrop(2, 4)));
  double chi_square = 0;
  std::size_t counted = 0;
  for (int top = 0; top <= 3; ++top) {
    for (int left = 0; left <= 4; ++left) {
      const auto count = std::ranges::count(corners, top * 8 + left);
      chi_square += std::pow(count - expected, 2) / expected;
      counted += count;
    }
  }
  EXPECT_EQ(counted, copies.size());
  // With 19 degrees of freedom, each of these bounds is passed once in 1,000.
  EXPECT_LT(chi_square, 43.8);
  EXPECT_GT(chi_square, 5.4);
}

TEST(RandomFixedSizeCrop, TheSeedAndEpochMoveTheCropsButOtherTransformersDoNot) {
  const auto corners = [](const Pipeline& pipeline, std::uint64_t seed = 1, int epochs = 1) {
    const DataStream stream(copies_of(counting(15, 15), 20), SequentialScheme{}, {.seed = seed});
    return first_pixels(run(stream | pipeline, {}, epochs));
  };
  const RandomFixedSizeCrop crop(2, 2);
  const Pixels usual = corners(crop);
  EXPECT_EQ(corners(Cast(DType::float32) | crop | Cast(DType::uint8)), usual);
  EXPECT_EQ(corners(RandomFlip({.probability = 0}) | crop), usual);
  EXPECT_NE(corners(crop, 2), usual);
  EXPECT_NE(corners(RandomFixedSizeCrop(15, 15) | crop), usual);
  const Pixels two_epochs = corners(crop, 1, 2);
  EXPECT_NE(Pixels(two_epochs.begin() + 20, two_epochs.end()), usual);
}

TEST(Crops, ASmallImageIsAnErrorAsSoonAsItsSizeIsKnown) {
  EXPECT_ERROR(UsageError, "center_crop: every image is 4x9, smaller than the 5x5 window",
               shape_after(4, 9, CenterCrop(5, 5)));
  EXPECT_ERROR(DataError,
               "row 0 is 9x4, smaller than the 5x5 window; put minimum_image_dimensions before it",
               load_all(copies_of(counting(9, 4), 1), RandomFixedSizeCrop(5, 5)));
}

TEST(RandomFlip, MirrorsInTheDirectionAskedFor) {
  EXPECT_EQ(transformed(counting(2, 3), RandomFlip({.probability = 1})),
            Tensor(Pixels{2, 1, 0, 5, 4, 3}, {1, 2, 3}));
  EXPECT_EQ(transformed(counting(2, 3), RandomFlip({1, FlipDirection::vertical})),
            Tensor(Pixels{3, 4, 5, 0, 1, 2}, {1, 2, 3}));
}

TEST(RandomFlip, FlipsTheShareAskedFor) {
  const Dataset copies = copies_of(counting(1, 2), 2000);
  const auto flipped = [&](const Pipeline& flip) {
    return std::ranges::count(first_pixels(load_all(copies, flip)), 1);
  };
  // Four standard deviations.
  EXPECT_NEAR(flipped(RandomFlip()), 1000, 90);
  EXPECT_NEAR(flipped(RandomFlip({.probability = 0.1})), 200, 54);
  EXPECT_EQ(flipped(RandomFlip({.probability = 0})), 0);
}

TEST(Geometry, BadArgumentsAndSourcesAreRefusedBeforeAnythingRuns) {
  EXPECT_ERROR(UsageError, "resize: expected a size", Resize(0, 5));
  EXPECT_ERROR(UsageError, "resize: expected a size", Resize(-1));
  EXPECT_ERROR(UsageError, "center_crop: expected a size", CenterCrop(20000, 20000));
  EXPECT_ERROR(UsageError, "from 0 to 1", RandomFlip({.probability = std::nan("")}));
  EXPECT_ERROR(UsageError, "got 'features: uint8 (16)'",
               shape_after(4, 4, Flatten() | CenterCrop(2, 2)));
  EXPECT_ERROR(UsageError, "too large", shape_after(1, 100000, MinimumImageDimensions(9000, 1)));
}

TEST(Geometry, SourcesThatAreNoImagesAreLeftAloneUnlessNamed) {
  const Tensor vector(Pixels{1, 2, 3}, {3});
  const Dataset dataset = one_example({{"image", counting(3, 3)}, {"extra", vector}});
  EXPECT_EQ(load_all(dataset, CenterCrop(1, 1))[0].sources,
            (std::vector{Tensor(Pixels{4}, {1, 1, 1}), vector}));
  EXPECT_ERROR(UsageError, "got 'extra: uint8 (3)'",
               schema_after(dataset, CenterCrop(1, 1, {{"extra"}})));
}

TEST(Geometry, AMaskMovesWithItsImageWhetherItIsNamedOrNot) {
  const Tensor images = counting(20, 12 * 12).reshape({20, 1, 12, 12});
  const Dataset dataset =
      ArrayDataset({{"features", images}, {"targets", images.reshape({20, 12, 12})}});
  using Names = std::vector<std::string>;
  for (const Names& named : {Names{}, Names{"features"}, Names{"features", "targets"}}) {
    const Pipeline moves =
        RandomFixedSizeCrop(3, 3, {named}) | RandomFlip({.which_sources = named});
    for (const auto& [key, sources] : load_all(dataset, moves)) {
      EXPECT_EQ(sources[0].reshape({3, 3}), sources[1]) << key;
    }
  }
}

TEST(ForEvaluation, CentresCropsAndKeepsOnlyCertainFlips) {
  const Pipeline pipeline = Resize(8) | RandomFixedSizeCrop(4, 5, {{"image"}}) | RandomFlip() |
                            RandomFlip({.probability = 1}) | Flatten();
  EXPECT_EQ(to_string(pipeline.for_evaluation()),
            "resize(8) | center_crop(4, 5, which_sources=[image]) | random_flip(1) | flatten");
}

}  // namespace
}  // namespace headrace::testing
