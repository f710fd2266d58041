#include <algorithm>
#include <cmath>
#include <set>

#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

/// `features` are the row numbers.
Dataset labelled(const Numbers& labels) {
  const auto rows = std::ssize(labels);
  const Numbers values = joined(batches_of({numbers(labels.size()), SequentialScheme{}}));
  return ArrayDataset({{"features", Tensor(values, {rows})}, {"targets", Tensor(labels, {rows})}});
}

TEST(WeightedScheme, DrawsInProportionAndNeverAZeroWeight) {
  const std::vector<double> weights = {0, 1, 0, 3, 6, 0};
  const Numbers drawn = joined(
      batches_of({numbers(6), WeightedScheme{.weights = weights, .examples_per_epoch = 20'000}}));
  ASSERT_EQ(drawn.size(), 20'000);
  for (std::size_t index = 0; index < weights.size(); ++index) {
    const double expected = 2000 * weights[index];
    EXPECT_NEAR(std::ranges::count(drawn, index), expected, 4 * std::sqrt(expected)) << index;
  }
}

TEST(WeightedScheme, HasTheDataSetsLengthByDefaultAndDrawsAnewEachEpoch) {
  Loader loader({numbers(30), WeightedScheme{8, true, std::vector(30, 1.0)}});
  const Numbers first = joined(batches_of(loader));
  EXPECT_EQ(first.size(), 24);
  EXPECT_NE(joined(batches_of(loader)), first);
}

TEST(WeightedScheme, RefusesWeightsThatAreNoChances) {
  const auto weigh = [](const std::vector<double>& weights) {
    return DataStream(numbers(2), WeightedScheme{.weights = weights});
  };
  EXPECT_ERROR(UsageError, "weight 1 is -1", weigh({2, -1}));
  EXPECT_ERROR(UsageError, "weight 0 is nan", weigh({NAN, 1}));
  EXPECT_ERROR(UsageError, "add up to 0", weigh({0, 0}));
  EXPECT_ERROR(UsageError, "add up to inf", weigh({1e308, 1e308}));
  EXPECT_ERROR(UsageError, "3 weights for 2 examples", weigh({1, 1, 1}));
}

TEST(ClassBalancedScheme, GivesEachClassItsTurnAndEachMemberBeforeAnyTwice) {
  Numbers labels(30, 7);
  labels[3] = labels[20] = 0;
  labels[11] = 2;
  Loader loader({labelled(labels), ClassBalancedScheme{.examples_per_epoch = 54}});
  const Numbers drawn = joined(batches_of(loader));
  ASSERT_EQ(drawn.size(), 54);
  std::set<std::int64_t> leaders;
  for (std::size_t i = 0; i < drawn.size(); i += 3) {
    EXPECT_EQ(std::set({labels[drawn[i]], labels[drawn[i + 1]], labels[drawn[i + 2]]}).size(), 3);
    leaders.insert(labels[drawn[i]]);
  }
  EXPECT_EQ(leaders.size(), 3);
  EXPECT_EQ(std::ranges::count(drawn, 3), 9);
  EXPECT_EQ(std::set(drawn.begin(), drawn.end()).size(), 2 + 1 + 18);
  EXPECT_NE(joined(batches_of(loader)), drawn);
}

TEST(ClassBalancedScheme, NeedsClassNumbers) {
  const Tensor floats(DType::float32, {4});
  EXPECT_ERROR(UsageError, "'targets'",
               DataStream(ArrayDataset({{"features", floats}}), ClassBalancedScheme{}));
  EXPECT_ERROR(UsageError, "expected one class number an example",
               DataStream(ArrayDataset({{"targets", floats}}), ClassBalancedScheme{}));
}

TEST(KFold, HoldsEachExampleOutExactlyOnce) {
  const auto rows = [](const Dataset& part) {
    return joined(batches_of({part, SequentialScheme{}}));
  };
  const Dataset data = numbers(23);
  const std::vector<Split> splits = k_fold(data, {.folds = 4});
  ASSERT_EQ(splits.size(), 4);
  std::vector<Numbers> held_out;
  for (const auto& [train, valid] : splits) {
    EXPECT_THAT(valid.size(), ::testing::AnyOf(5, 6));
    EXPECT_THAT(joined({rows(train), rows(valid)}),
                ::testing::UnorderedElementsAreArray(rows(data)));
    held_out.push_back(rows(valid));
  }
  EXPECT_THAT(joined(held_out), ::testing::UnorderedElementsAreArray(rows(data)));
  EXPECT_NE(rows(k_fold(data, {.folds = 4, .seed = 2})[0].valid), held_out[0]);
  EXPECT_ERROR(UsageError, "cannot make 24 folds", k_fold(data, {.folds = 24}));
  EXPECT_ERROR(UsageError, "cannot make 1 folds", k_fold(data, {.folds = 1}));
}

}  // namespace
}  // namespace headrace::testing
