#include <bit>
#include <cmath>

#include "src/base/text/calls.h"
#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

TEST(PipelineText, ParsesToTheSameObjectsAndPrintsBack) {
  const std::vector<std::string> odd = {"my \"best\" image"};
  const std::vector<std::pair<std::string, Pipeline>> cases = {
      {"", {}},
      {"minimum_image_dimensions(20, 30) | random_fixed_size_crop(8, 9) | "
       "scale_and_shift(1/255, 0) | flatten",
       MinimumImageDimensions(20, 30) | RandomFixedSizeCrop(8, 9) | ScaleAndShift(1.0 / 255, 0) |
           Flatten()},
      {"minimum_image_dimensions(20, 30, resample=bicubic)",
       MinimumImageDimensions(20, 30, {Resample::bicubic})},
      {"resize(5, 7) | resize(9, resample=nearest)", Resize(5, 7) | Resize(9, {Resample::nearest})},
      {"random_flip | random_flip(0.25, direction=vertical)",
       RandomFlip() | RandomFlip({0.25, FlipDirection::vertical})},
      {"scale_and_shift(-2/255, 1e-05) | cast(float64)",
       ScaleAndShift(-2.0 / 255, 1e-5) | Cast(DType::float64)},
      {"random_resized_crop(4, 5, scale=[0.5, 0.9], ratio=[1, 2], resample=bicubic, "
       "reduced_decode=true, masks=[features]) | center_resized_crop(3, 3) | channels_last",
       RandomResizedCrop(4, 5, {{0.5, 0.9}, {1, 2}, Resample::bicubic, {}, {"features"}, true}) |
           CenterResizedCrop(3, 3) | ChannelsLast()},
      {"pad(1) | pad(1, 2, mode=reflect) | pad(1, 2, 3, 4, fill=[5, 6, 7], mask_fill=8)",
       Pad(1) | Pad(1, 2, {PadMode::reflect}) |
           Pad(1, 2, 3, 4, {.fill = {5, 6, 7}, .mask_fill = 8})},
      {"random_2d_rotation | random_2d_rotation(1, resample=bicubic, minimum_rotation=0.5, fill=9)",
       Random2DRotation() | Random2DRotation({1, Resample::bicubic, 0.5, {9}})},
      {"color_jitter(brightness=0.1, contrast=[1, 2], saturation=0.3, hue=0.4, probability=0.5)",
       ColorJitter({0.1, Bounds{1, 2}, 0.3, 0.4, 0.5})},
      {"grayscale(probability=0.5) | grayscale(channels=3) | grayscale",
       Grayscale({.probability = 0.5}) | Grayscale({.channels = 3}) | Grayscale()},
      {"gaussian_blur(3) | gaussian_blur(5, sigma=[1, 1], probability=0.5)",
       GaussianBlur(3) | GaussianBlur(5, {{1, 1}, 0.5})},
      {"random_erasing(noise=true) | random_erasing(1, scale=[0.1, 0.2], ratio=[1, 2], fill=3)",
       RandomErasing({.noise = true}) | RandomErasing({1, {0.1, 0.2}, {1, 2}, {3}})},
      {"one_hot(256, which_sources=[features])", OneHot(256, {{"features"}})},
      {"normalize([1, 2, 3], 4)", Normalize({1, 2, 3}, {4})},
      {R"(center_crop(3, 4, which_sources=["my \"best\" image"]))", CenterCrop(3, 4, {odd})}};

  const Tensor pictures = make_picture(8 * 10, 12, 1).reshape({8, 3, 10, 12});
  const Dataset dataset = ArrayDataset({{"features", pictures}, {odd[0], pictures}});
  for (const auto& [text, pipeline] : cases) {
    EXPECT_EQ(to_string(pipeline), text);
    EXPECT_EQ(to_string(parse_pipeline(text)), text);
    EXPECT_EQ(load_all(dataset, parse_pipeline(text)), load_all(dataset, pipeline)) << text;
  }
}

TEST(PipelineText, OptionsGoByPositionOrByName) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"resize(width=7, height=5)", "resize(5, 7)"},
      {"resize(5, width=7)", "resize(5, 7)"},
      {"resize(5,7,bicubic,a)", "resize(5, 7, resample=bicubic, which_sources=[a])"},
      {"resize(5, nearest)", "resize(5, resample=nearest)"},
      {"resize(shorter_side=5, resample='bilinear')", "resize(5)"},
      {"\n flatten ( ) |\tcast ( dtype = int8 , ) ", "flatten | cast(int8)"},
      {"pad(horizontal=2) | pad(top=1, left=2) | pad(margin=3)",
       "pad(0, 2) | pad(1, 0, 2, 0) | pad(3)"},
      {"gaussian_blur(3, 2) | normalize([1], [2])",
       "gaussian_blur(3, sigma=[2, 2]) | normalize(1, 2)"},
      {"scale_and_shift(+1 / 4, -.5)", "scale_and_shift(0.25, -0.5)"},
      {"flatten(which_sources=[a, 'b c'])", "flatten(which_sources=[a, \"b c\"])"}};
  for (const auto& [text, printed] : cases) EXPECT_EQ(to_string(parse_pipeline(text)), printed);
}

TEST(PipelineText, EveryFiniteNumberReadsBackExactly) {
  Random random(1, "numbers", {});
  std::vector<double> values = {0, -0.0, 5e-324, 1.7976931348623157e308};
  for (int i = 1; i < 2000; ++i) {
    values.push_back(std::bit_cast<double>(random()));
    values.push_back(static_cast<double>(random.integer(-12, 12)) / i);
  }
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    const std::string text = "f(" + detail::number_text(value) + ")";
    const double read = detail::parse_call({"test", text}).arguments.at(0).value.number;
    ASSERT_EQ(std::bit_cast<std::uint64_t>(read), std::bit_cast<std::uint64_t>(value)) << text;
  }
}

TEST(PipelineText, AMistakeIsShownUnderItsPlace) {
  EXPECT_EQ(message_of<UsageError>([] { parse_pipeline("flatten |\nresise(2)"); }),
            "pipeline, column 11: unknown transformer 'resise'; did you mean 'resize'?\n"
            "  flatten | resise(2)\n"
            "            ^");
}

TEST(PipelineText, EachMistakeGetsItsColumnAndTheNearestName) {
  // "@" marks the column, and is taken out before parsing.
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"@random_crop(2, 2)", "'random_fixed_size_crop'"},
      {"@RandomFlip", "did you mean 'random_flip'?"},
      {"@cutmix", "did you mean 'cut_mix'?"},
      {"@zzz", "out of aug_mix, auto_augment, autocontrast, batch"},
      {"resize(2, 2, @resampel=nearest)", "did you mean 'resample'?"},
      {"resize(@hieght=2, widht=2)", "did you mean 'height'?"},
      {"resize(2, 2, @cubic)", "did you mean 'bicubic'?"},
      {"cast(@float)", "did you mean 'float32'?"},
      {"cast(@32)", "'dtype' must be one of uint8"},
      {"flatten | @resize", "resize needs 'height'"},
      {"@center_crop(2)", "center_crop needs 'width'"},
      {"@center_crop(0, 2)", "expected a size"},
      {"@random_flip(2)", "probability must be from 0 to 1"},
      {"resize(2, @2.5)", "'width' must be a whole number"},
      {"resize(@1e10)", "must be a smaller number"},
      {"scale_and_shift(@1/0, 0)", "no finite number"},
      {"scale_and_shift(@1e999, 0)", "out of range"},
      {"scale_and_shift(@a, 0)", "'scale' must be a number"},
      {"normalize([1, @a], 1)", "'mean' must be a number or a list of numbers"},
      {"normalize(1, @[])", "'std' must be a number or a list of numbers"},
      {"@normalize(1)", "normalize needs 'std'"},
      {"@gaussian_blur(3, [1, 2, 3])", "'sigma' must be a number or [low, high]"},
      {"@pad(1, 2, 3)", "pad needs 'right'"},
      {"flatten(a, @b)", "too many arguments"},
      {"flatten([a, @1])", "a name or a list of names"},
      {"center_crop(2, @height=2)", "'height' is given twice"},
      {"center_crop(height=2, @height=2)", "'height' is given twice"},
      {"center_crop(height=2, @2)", "cannot follow one with a name"},
      {"resize(64@x64)", "expected ',' or ')'"},
      {"resize(2@", "expected ',' or ')'"},
      {"resize(@,)", "expected a value"},
      {"flatten @flatten", "expected '|' or the end"},
      {"flatten |@", "expected a name"},
      {"flatten(@'a\\", "never closed"},
      {"flatten([[[[[[[[@[", "nested too deeply"}};
  for (const auto& [marked, problem] : cases) {
    const std::size_t place = marked.find('@');
    const std::string text = marked.substr(0, place) + marked.substr(place + 1);
    const std::string message = message_of<UsageError>([&] { parse_pipeline(text); });
    EXPECT_THAT(message, HasSubstr("column " + std::to_string(place + 1) + ": "));
    EXPECT_THAT(message, HasSubstr(problem));
  }
  EXPECT_ERROR(UsageError, "column 15: ", parse_pipeline("flatten('\u732b\u72ac', b)"));
}

}  // namespace
}  // namespace headrace::testing
