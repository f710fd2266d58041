#include "headrace/tensor.h"

#include "headrace/batch.h"
#include "tests/support/errors.h"

namespace headrace {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

std::vector<int> ints(const Tensor& tensor) {
  return {tensor.values<int>().begin(), tensor.values<int>().end()};
}

Tensor two_by_three() {
  return {std::vector{1, 2, 3, 4, 5, 6}, {2, 3}};
}

TEST(Tensor, StartsAsZeros) {
  const Tensor zeros(DType::int32, {4, 5});
  EXPECT_EQ(zeros.size(), 20U);
  EXPECT_THAT(ints(zeros), Each(0));
}

TEST(Tensor, RowsAndReshapesShareElementsAndClonesDoNot) {
  const Tensor matrix = two_by_three();
  const Tensor copy = matrix.clone();
  matrix[1].values<int>()[0] = 40;
  EXPECT_THAT(ints(matrix.reshape({6})), ElementsAre(1, 2, 3, 40, 5, 6));
  EXPECT_EQ(copy, two_by_three());
}

TEST(Tensor, ARowOutlivesItsTensor) {
  const Tensor row = two_by_three()[1];
  EXPECT_THAT(ints(row), ElementsAre(4, 5, 6));
}

TEST(Tensor, EqualityCoversTypeAndShape) {
  EXPECT_NE(two_by_three(), two_by_three().reshape({3, 2}));
  EXPECT_NE(Tensor(DType::int32, {2}), Tensor(DType::float32, {2}));
}

TEST(Tensor, MisuseSaysWhatWasExpected) {
  EXPECT_ERROR(UsageError, "int32, not float32", two_by_three().values<float>());
  EXPECT_ERROR(UsageError, "6 elements do not make the shape (4)", two_by_three().reshape({4}));
  EXPECT_ERROR(UsageError, "has no row 2", two_by_three()[2]);
  EXPECT_ERROR(UsageError, "negative axis", Tensor(DType::uint8, {-2}));
  EXPECT_ERROR(UsageError, "too large", Tensor(DType::uint8, {1LL << 40, 1LL << 40}));
  EXPECT_ERROR(UsageError, "is null", Tensor(DType::uint8, {1}, nullptr));
}

TEST(RaggedTensor, KeepsEachRowsShapeAndValues) {
  const Tensor empty(DType::int32, {0, 3});
  const auto single = Tensor(std::vector{9}, {1, 1});
  const auto ragged = RaggedTensor::from_rows({two_by_three(), empty, single});
  EXPECT_EQ(ragged.offsets(), Tensor(std::vector<std::int64_t>{0, 6, 6, 7}, {4}));
  EXPECT_EQ(ragged[0], two_by_three());
  EXPECT_EQ(ragged[1], empty);
  EXPECT_EQ(ragged[2], single);
  EXPECT_EQ(RaggedTensor(ragged.values(), ragged.shapes()), ragged);
}

TEST(RaggedTensor, RefusesPartsThatDisagree) {
  const Tensor vector = two_by_three().reshape({6});
  const Tensor shapes(std::vector<std::int64_t>{2, 5}, {2, 1});
  EXPECT_ERROR(UsageError, "rank 2", RaggedTensor::from_rows({two_by_three(), vector}));
  EXPECT_ERROR(UsageError, "do not add up", RaggedTensor(vector, shapes));
}

TEST(Batch, FindsSourcesByNameAndKind) {
  const auto bags = RaggedTensor::from_rows({two_by_three(), two_by_three()});
  const Batch batch({{"features", two_by_three()}, {"bags", bags}});
  EXPECT_EQ(batch.size(), 2U);
  EXPECT_EQ(batch["features"], two_by_three());
  EXPECT_EQ(batch.ragged("bags"), bags);
  EXPECT_THAT(batch.keys(), ElementsAre("0", "1"));
  EXPECT_ERROR(UsageError, "did you mean 'features'", batch["feature"]);
  EXPECT_ERROR(UsageError, "ragged(\"bags\")", batch["bags"]);
  EXPECT_ERROR(UsageError, "is dense", batch.ragged("features"));
}

TEST(Batch, RefusesSourcesThatDisagree) {
  const Tensor three(DType::int64, {3});
  EXPECT_ERROR(UsageError, "'b' has 3", Batch({{"a", two_by_three()}, {"b", three}}));
  EXPECT_ERROR(UsageError, "two sources", Batch({{"a", three}, {"a", three}}));
}

}  // namespace
}  // namespace headrace
