// What the augmentations refuse, and their forms for evaluation. tests/cli compares their pixels
// with Pillow's and NumPy's.

#include <cmath>
#include <numbers>

#include "src/base/core/portable_math.h"
#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/transformers/examples.h"

namespace headrace::testing {
namespace {

TEST(Augmentations, MistakesAreRefusedWhenTheStreamIsBuilt) {
  const Dataset dataset = one_example({{"features", make_picture(6, 8, 1)},
                                       {"pair_image", make_picture(6, 8, 1, 2)},
                                       {"targets", Tensor(DType::int64, {})}});
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"random_resized_crop(0, 1)", "expected a size"},
      {"random_resized_crop(4, 4, scale=[8, 100])", "scale must be [low, high] from 0 to 1"},
      {"random_resized_crop(4, 4, ratio=[2, 1])", "ratio must be [low, high] above 0"},
      {"random_erasing(ratio=[0, 1])", "ratio must be [low, high] above 0"},
      {"resize(4, nearest, reduced_decode=true)", "cannot go with nearest"},
      {"random_flip | resize(4, reduced_decode=true)", "but random_flip comes before it"},
      {"normalize(1, [1, 0, 1])", "std must not be 0"},
      {"normalize([1, 2, 3], 1)",
       "'pair_image: uint8 (2, 6, 8)': it has 2 channels, but normalize's mean"},
      {"flatten | normalize(1, [1, 2, 3])", "it has 1 channel, but normalize's std has 3 values"},
      {"channels_last | normalize([1, 2, 3], 1)", "put normalize before"},
      {"channels_last | cast(float32) | resize(4)", "put resize before"},
      {"channels_last | cast(float32) | mixup(classes=2) | grayscale", "has its channels last"},
      {"channels_last | cut_mix(classes=2)", "put cut_mix before"},
      {"one_hot(256, features) | normalize([1, 2], 1)", "has its channels last"},
      {"flatten | channels_last", "expected (channel, height, width)"},
      {"pad(-1)", "a margin must be from 0"},
      {"pad(200000000)", "too large"},
      {"pad(1, mode=edge, fill=1)", "only with mode=constant"},
      {"pad(1, fill=0.5)", "cannot fill 'features: uint8 (3, 6, 8)' with 0.5"},
      {"pad(1, fill=[1, 2])", "it has 3 channels, but pad's fill has 2 values"},
      {"random_erasing(fill=256)", "cannot fill"},
      {"cast(float32) | random_erasing(fill=1e39)", "cannot fill"},
      {"random_erasing(fill=1, noise=true)", "not both"},
      {"cast(int8) | random_erasing(noise=true)", "expected uint8 or floats"},
      {"random_2d_rotation(15)", "in radians"},
      {"random_2d_rotation(1, minimum_rotation=2)", "got 2 to 1"},
      {"cast(int32) | random_2d_rotation(1, bilinear)", "cannot interpolate"},
      {"color_jitter", "give at least one"},
      {"color_jitter(-1)", "brightness must be from 0"},
      {"color_jitter(hue=0.6)", "hue must be from 0 to 0.5"},
      {"color_jitter(contrast=[-1, 1])", "contrast must be [low, high] from 0"},
      {"color_jitter(1)", "it has 2 channels, but color_jitter needs 1 or 3"},
      {"scale_and_shift(1, 0) | color_jitter(1)", "expected uint8, got 'features: float32"},
      {"grayscale(2)", "channels must be 1 or 3"},
      {"grayscale", "it has 2 channels, but grayscale needs 1 or 3"},
      {"grayscale(1, 0.5)", "leaves some images as they are"},
      {"gaussian_blur(4)", "kernel_size must be odd"},
      {"gaussian_blur(3, 0)", "sigma must be [low, high] above 0"},
      {"gaussian_blur(3, probability=2)", "probability must be from 0 to 1"},
      {"cast(int16) | gaussian_blur(3)", "expected uint8 or floats"},
      {"one_hot(0)", "at least 1 class"},
      {"cast(float32, targets) | one_hot(2)", "expected class numbers"}};
  for (const auto& [text, problem] : cases) {
    const auto build = [&, &text = text] { schema_after(dataset, parse_pipeline(text)); };
    EXPECT_THAT(message_of<UsageError>(build), HasSubstr(problem)) << text;
  }
  EXPECT_ERROR(UsageError, "mean must be a finite number", Normalize({}, {1}));
  EXPECT_ERROR(UsageError, "fill must be a finite number", Pad(1, {.fill = {std::nan("")}}));
}

TEST(Augmentations, ChannelsThatOnlyAnExampleShowsAreCheckedThen) {
  const std::vector images = {make_picture(9, 9, 1), make_picture(9, 9, 1, 2)};
  const Dataset mixed = ArrayDataset({{"features", RaggedTensor::from_rows(images)}});
  for (const char* text :
       {"normalize([1, 2, 3], 1)", "pad(1, fill=[1, 2, 3])", "random_2d_rotation(fill=[1, 2, 3])",
        "random_erasing(0, fill=[1, 2, 3])", "color_jitter(hue=0.1)", "grayscale"}) {
    EXPECT_ERROR(DataError, "row 1: it has 2 channels", load_all(mixed, parse_pipeline(text)))
        << text;
  }
}

TEST(Augmentations, ForEvaluationOnlyThoseThatDrawNothingStay) {
  const std::string fixed =
      "pad(1) | random_2d_rotation(1, minimum_rotation=1) | color_jitter(contrast=[2, 2]) | "
      "gaussian_blur(3, sigma=[1, 1]) | grayscale | normalize(1, 2) | channels_last | one_hot(2)";
  const std::string random =
      "random_2d_rotation | color_jitter(0.1) | color_jitter([2, 2], [2, 2]) | gaussian_blur(3) | "
      "gaussian_blur(3, 1, 0.5) | grayscale(probability=0.5) | random_erasing(1) | ";
  EXPECT_EQ(to_string(parse_pipeline(random + fixed).for_evaluation()), fixed);
  const Pipeline crop =
      RandomResizedCrop(4, 5, {{0.1, 0.2}, {1, 2}, Resample::bicubic, {"a"}, {"b"}, true});
  EXPECT_EQ(to_string(crop.for_evaluation()),
            "center_resized_crop(4, 5, resample=bicubic, reduced_decode=true, masks=[b], "
            "which_sources=[a])");
}

TEST(ChannelsLast, GivesAnImageOfTwoAxesOneChannel) {
  const Tensor plane = make_picture(4, 5, 1)[0];
  EXPECT_EQ(transformed(plane, ChannelsLast()), plane.reshape({4, 5, 1}));
  EXPECT_EQ(load_all(copies_of(plane, 1), ChannelsLast())[0].sources[0], plane.reshape({4, 5, 1}));
}

TEST(OneHot, ChangesTargetsByDefaultAlongANewLastAxis) {
  const Delivered third = load_all(numbers(3), OneHot(4))[2];
  EXPECT_EQ(third.sources[0], load_all(numbers(3))[2].sources[0]);
  EXPECT_EQ(third.sources[1], Tensor(std::vector<float>{0, 0, 1, 0}, {4}));
  const OneHot named(2, {{"features"}});
  EXPECT_EQ(transformed(Tensor(std::vector<std::uint8_t>{1, 0, 1}, {1, 3}), named),
            Tensor(std::vector<float>{0, 1, 1, 0, 0, 1}, {1, 3, 2}));
  // Fuel's column of labels loses its axis, but a sequence that happens to be one long does not.
  const auto one = Tensor(std::vector{1}, {1});
  EXPECT_EQ(transformed(one, named).shape(), Shape{2});
  EXPECT_EQ(load_all(copies_of(one, 1), named)[0].sources[0].shape(), (Shape{1, 2}));
}

TEST(OneHot, AClassOutOfRangeIsAnError) {
  EXPECT_ERROR(DataError, "row 2 has 2 in 'targets', but the classes are 0 to 1",
               load_all(numbers(3), OneHot(2)));
  EXPECT_ERROR(DataError, "has -1",
               transformed(Tensor(std::vector{-1}, {}), OneHot(2, {{"features"}})));
  const TempFolder folder;
  write_pets(folder, 2);
  EXPECT_ERROR(UsageError, "the data has 2 classes", schema_after(open(folder.path()), OneHot(1)));
  EXPECT_ERROR(UsageError, "unknown source 'labels'",
               transformed(Tensor(), OneHot(1, {{"labels"}})));
}

TEST(PortableMath, AgreesWithTheCLibraryToFourteenDigits) {
  namespace portable = detail::portable;
  for (int step = -400; step <= 400; ++step) {
    const double x = step / 100.0;
    EXPECT_NEAR(portable::exp(5 * x) / std::exp(5 * x), 1, 1e-14);
    EXPECT_NEAR(portable::log(std::exp(5 * x)), 5 * x, 1e-14);
    EXPECT_NEAR(portable::direction(x).cosine, std::cos(x), 1e-15);
    EXPECT_NEAR(portable::direction(x).sine, std::sin(x), 1e-15);
  }
  EXPECT_EQ(portable::exp(-1e300), 0);
  EXPECT_EQ(portable::direction(std::numbers::pi).sine, 0);
}

}  // namespace
}  // namespace headrace::testing
