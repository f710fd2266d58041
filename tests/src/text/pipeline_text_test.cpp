#include <bit>
#include <cmath>

#include "src/text/calls.h"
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
      {"@zzz", "out of batch, cast, center_crop"},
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
