// tests/cli/test_fitted_values.py compares the values with NumPy's.

#include <atomic>
#include <cmath>

#include "tests/support/errors.h"
#include "tests/transformers/examples.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;

/// Random float32 `features`; the shape's first axis counts the examples.
Dataset uniform_features(const Shape& shape) {
  Tensor features(DType::float32, shape);
  Random random(1, "features", {});
  for (float& value : features.values<float>()) value = static_cast<float>(random.uniform());
  return ArrayDataset({{"features", features}});
}

std::string fitted_text(const std::string& pipeline, const Dataset& data) {
  return to_string(fit(parse_pipeline(pipeline), data));
}

TEST(FittedValues, LearnFromWhatReachesThemAndKeepWhatWasGiven) {
  const Dataset data = ArrayDataset({{"features", Tensor(std::vector<float>{1, 5}, {2, 1})}});
  EXPECT_EQ(fitted_text("normalize(1, 2) | normalize | cast(float64) | whiten(epsilon=3)", data),
            "normalize(1, 2) | normalize(1, 1) | cast(float64) | "
            "whiten(epsilon=3, mean=0, matrix=[[0.5]])");
}

TEST(FittedValues, AreTheSameEachTimeAndAfterBeingPrinted) {
  const Dataset data = uniform_features({70, 3, 6, 6});
  const std::string text = "random_fixed_size_crop(4, 4) | normalize | whiten(2)";
  const Pipeline fitted = fit(parse_pipeline(text), data);
  EXPECT_EQ(fitted_text(text, data), to_string(fitted));
  EXPECT_EQ(load_all(data, parse_pipeline(to_string(fitted))), load_all(data, fitted));
}

TEST(FittedValues, ReadOnlyASampleFromAllOverSortedData) {
  const Dataset two = ArrayDataset(
      {{"features", RaggedTensor::from_rows({Tensor(std::vector<float>(64, 0), {64}),
                                             Tensor(std::vector<float>(64, 10), {64})})}});
  std::vector<std::size_t> sorted(200'000, 1);
  std::fill_n(sorted.begin(), sorted.size() / 2, 0);
  std::atomic<std::size_t> read = 0;
  const Mapping count([&](Tensor input) {
    ++read;
    return input;
  });
  const Pipeline fitted = fit(count | Normalize(), subset(two, sorted));
  EXPECT_LT(read, 50'000);
  // 2,048 examples give the mean to within 0.022 deviations, as a standard error.
  EXPECT_NEAR(load_all(two, fitted).at(0).sources[0].values<float>()[0], -1, 0.1);
}

TEST(FittedValues, PoolViewsButNotSourcesOfOtherShapes) {
  const Dataset images = one_example({{"features", Tensor(std::vector<float>(12, 1), {3, 2, 2})}});
  EXPECT_THAT(fitted_text("views([], scale_and_shift(5, 0)) | normalize", images),
              ::testing::EndsWith("normalize([3, 3, 3], [2, 2, 2])"));
  const Dataset mixed = one_example({{"image", Tensor(DType::uint8, {3, 2, 2})},
                                     {"features", Tensor(std::vector<float>{1, 5}, {2})}});
  EXPECT_ERROR(UsageError, "cannot be fitted as one", fitted_text("normalize", mixed));
  EXPECT_EQ(fitted_text("normalize(which_sources=features)", mixed),
            "normalize(3, 2, which_sources=[features])");
}

TEST(FittedValues, TakeBytesThatAreAllZeroOrOneAndConstants) {
  const Dataset bits = one_example({{"features", Tensor(std::vector<std::uint8_t>{0, 1}, {2})}});
  const Tensor result = load_all(bits, fit(parse_pipeline("normalize"), bits)).at(0).sources[0];
  EXPECT_THAT(result.values<float>(), ElementsAre(-1, 1));
  EXPECT_EQ(fitted_text("whiten", bits), "whiten(mean=[0, 1], matrix=[[1, 0], [0, 1]])");
}

TEST(FittedValues, SayWhyTheDataCannotBeFitted) {
  const Dataset uneven = copies_of(Tensor(DType::float32, {3, 3}), 2);
  const Dataset gaps = one_example({{"features", Tensor(std::vector<float>{NAN}, {1})}});
  EXPECT_ERROR(DataError, "3x3 cannot be cut into patches of 2", fitted_text("whiten(2)", uneven));
  EXPECT_ERROR(UsageError, "to the padding too", fitted_text("padding | normalize", uneven));
  EXPECT_ERROR(DataError, "no finite values", fitted_text("normalize", gaps));
  EXPECT_ERROR(DataError, "no finite values", fitted_text("whiten", gaps));
  EXPECT_ERROR(DataError, "give an epsilon above 0",
               fitted_text("whiten(epsilon=0)", uniform_features({3, 5})));
}

TEST(FittedValues, RefuseWhatDoesNotFitBeforeReadingAnything) {
  const Dataset data = uniform_features({2, 3, 20, 20});
  const Mapping unread([](const Tensor& /*input*/) -> Tensor { throw std::logic_error("read"); });
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"flatten | whiten", "up to 256 values, and 'features: float32 (1200)' would give 1200"},
      {"whiten(10)", "would give 300"},
      {"whiten(17)", "patch_size must be from 1 to 16"},
      {"whiten(epsilon=-1)", "epsilon must be from 0"},
      {"whiten(3)", "cannot be cut into patches of 3"},
      {"flatten | whiten(2)", "put whiten(2) before flatten"},
      {"whiten(mean=[0, 0], matrix=[[1, 0], [0]])", "expected a matrix of 2x2"},
      {"whiten(mean=0, matrix=[[1e300]])", "in float32"},
      {"whiten(mean=0, matrix=[[1]])", "its matrix is for 1 values at a time"},
      {"channels_last | normalize", "has its channels last"},
      {"normalize(std=2)", "normalize needs 'mean' too"},
      {"sometimes(0.5, normalize)", "keep it outside views, one_of and sometimes"}};
  for (const auto& refused : cases) {
    EXPECT_ERROR(UsageError, refused.second,
                 schema_after(data, fit(unread | parse_pipeline(refused.first), data)));
  }
  EXPECT_ERROR(UsageError, "whiten: it is not fitted", schema_after(data, Whiten()));
}

TEST(Whiten, MultipliesEachPatchByAGivenMatrix) {
  const Whiten whiten({.patch_size = 2,
                       .mean = {1, 0, 0, 0},
                       .matrix = {{0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}, {10, 0, 0, 0}}});
  const Tensor image(std::vector<std::int16_t>{1, 2, 3, 4, 5, 6, 7, 8}, {2, 4});
  EXPECT_EQ(transformed(image, whiten),
            Tensor(std::vector<float>{2, 5, 4, 7, 6, 0, 8, 20}, {2, 4}));
}

}  // namespace
}  // namespace headrace::testing
