// Arrays in memory, and the views that any data set has: subset, split and concatenate.

#include <algorithm>

#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

using Rows = std::vector<std::int64_t>;

/// The rows of `numbers` that a view of it delivers; keys and targets must agree with them.
Rows rows_in(const Dataset& view) {
  Rows rows;
  for (const auto& [key, sources] : load_all(view)) {
    EXPECT_EQ(key, view.key(rows.size()));
    rows.push_back(sources[0].values<std::int64_t>()[0]);
    EXPECT_EQ(key, std::to_string(rows.back()));
    EXPECT_EQ(sources[1], sources[0]);
  }
  return rows;
}

TEST(Arrays, DenseAndRaggedRowsArriveAsTheyWereGiven) {
  const auto dense = Tensor(std::vector{1.F, 2.F, 3.F, 4.F, 5.F, 6.F}, {3, 2});
  const std::vector<Tensor> ids = {Tensor(std::vector{7, 8}, {2}), Tensor(DType::int32, {0}),
                                   Tensor(std::vector{9}, {1})};
  const std::vector<Tensor> pictures = {make_picture(4, 5, 1), make_picture(2, 7, 2),
                                        make_picture(1, 1, 3)};
  const Dataset dataset = ArrayDataset({{"dense", dense},
                                        {"ids", RaggedTensor::from_rows(ids)},
                                        {"pictures", RaggedTensor::from_rows(pictures)}});
  EXPECT_EQ(dataset.schema(), (Schema{{{"dense", DType::float32, {2}},
                                       {"ids", DType::int32, {varying}},
                                       {"pictures", DType::uint8, {3, varying, varying}}}}));
  const std::vector<Delivered> examples = load_all(dataset);
  ASSERT_EQ(examples.size(), 3);
  for (std::size_t row = 0; row < 3; ++row) {
    EXPECT_EQ(examples[row],
              (Delivered{std::to_string(row), {dense[row], ids[row], pictures[row]}}));
  }
}

TEST(Arrays, SourcesThatDoNotFitTogetherAreRefused) {
  const Tensor two(Rows{0, 1}, {2});
  const Tensor three(DType::float32, {3});
  EXPECT_ERROR(UsageError, "at least one source", ArrayDataset(std::vector<Source>()));
  EXPECT_ERROR(UsageError, "'a' has 2 rows, but 'b' has 3",
               ArrayDataset({{"a", two}, {"b", three}}));
  EXPECT_ERROR(UsageError, "two sources are called 'a'", ArrayDataset({{"a", two}, {"a", two}}));
  EXPECT_ERROR(UsageError, "is a scalar", ArrayDataset({{"a", two[0]}}));
  EXPECT_ERROR(UsageError, "dense int64", ArrayDataset({{"targets", three}}, {{"x"}}));
  EXPECT_ERROR(DataError, "label 1 is not among", ArrayDataset({{"targets", two}}, {{"x"}}));
}

TEST(Views, ASubsetKeepsItsExamplesKeys) {
  EXPECT_EQ(rows_in(subset(subset(numbers(10), 2, 9), 1, 4)), (Rows{3, 4, 5}));
  EXPECT_ERROR(UsageError, "0:11 is not within the 10", subset(numbers(10), 0, 11));
  EXPECT_ERROR(UsageError, "5:4 is not within", subset(numbers(10), 5, 4));
  EXPECT_ERROR(UsageError, "no example 3 among 3", subset(numbers(10), 0, 3).key(3));
}

TEST(Views, ASplitIsDisjointCompleteAndInOrder) {
  const auto [train, valid] = split(numbers(103), {.valid_fraction = 0.25});
  EXPECT_EQ(valid.size(), 26);
  EXPECT_TRUE(std::ranges::is_sorted(rows_in(train)));
  EXPECT_TRUE(std::ranges::is_sorted(rows_in(valid)));
  Rows all = rows_in(concatenate({train, valid}));
  std::ranges::sort(all);
  EXPECT_EQ(all, rows_in(numbers(103)));
}

TEST(Views, TheSeedAloneDecidesASplit) {
  EXPECT_EQ(rows_in(split(numbers(20), {.seed = 1}).valid), (Rows{8, 15, 17, 19}));
  EXPECT_NE(rows_in(split(numbers(20), {.seed = 2}).valid), rows_in(split(numbers(20)).valid));
}

TEST(Views, ASplitWithAnEmptyPartIsRefused) {
  EXPECT_ERROR(UsageError, "between 0 and 1", split(numbers(10), {.valid_fraction = 1}));
  EXPECT_ERROR(UsageError, "one part empty", split(numbers(10), {.valid_fraction = 0.01}));
  EXPECT_ERROR(UsageError, "one part empty", split(numbers(10), {.valid_fraction = 0.99}));
}

TEST(Views, ConcatenationStepsOverEmptyParts) {
  const Dataset all = numbers(10);
  const Dataset none = subset(all, 4, 4);
  EXPECT_EQ(rows_in(concatenate({none, subset(all, 8, 10), none, none, subset(all, 0, 2), none})),
            (Rows{8, 9, 0, 1}));
}

TEST(Views, PartsOfDifferentSizesConcatenateToARaggedSource) {
  const Tensor small = make_picture(2, 3, 1);
  const Tensor wide = make_picture(2, 5, 2);
  const Dataset joined = concatenate({ArrayDataset({{"features", small.reshape({1, 3, 2, 3})}}),
                                      ArrayDataset({{"features", wide.reshape({1, 3, 2, 5})}})});
  EXPECT_EQ(joined.schema()["features"].shape, (Shape{3, 2, varying}));
  EXPECT_EQ(load_all(joined), (std::vector<Delivered>{{"0", {small}}, {"0", {wide}}}));
}

TEST(Views, PartsThatDisagreeDoNotConcatenate) {
  const Tensor zeros(DType::int64, {2});
  const auto join = [](const Dataset& other) { return concatenate({numbers(2), other}); };
  EXPECT_ERROR(UsageError, "at least one", concatenate({}));
  EXPECT_ERROR(UsageError, "2 sources, and another 1", join(ArrayDataset({{"features", zeros}})));
  EXPECT_ERROR(UsageError, "'features: int32 ()'",
               join(ArrayDataset({{"features", Tensor(DType::int32, {2})}, {"targets", zeros}})));
  EXPECT_ERROR(UsageError, "classes differ",
               join(ArrayDataset({{"features", zeros}, {"targets", zeros}}, {{"cat"}})));
}

}  // namespace
}  // namespace headrace::testing
