#include <algorithm>
#include <functional>

#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

/// `features` are the row numbers.
template <typename Label>
Dataset labelled_by(std::int64_t size, const std::function<Label(std::int64_t)>& label_of) {
  std::vector<Label> labels(size);
  std::ranges::transform(count_up(0, size), labels.begin(), label_of);
  return ArrayDataset(
      {{"features", Tensor(count_up(0, size), {size})}, {"targets", Tensor(labels, {size})}});
}

Dataset with_classes_of(std::int64_t size,
                        const std::function<std::int64_t(std::int64_t)>& label_of) {
  return labelled_by<std::int64_t>(size, label_of);
}

TEST(SortedData, IsRefusedForBlockShufflingAndItsShuffledPackIsNot) {
  const TempFolder folder;
  const std::vector<Dataset> sorted = {
      with_classes_of(1100, [](std::int64_t row) { return row / 550; }),
      with_classes_of(4000, [](std::int64_t row) { return row / 40; }),
      with_classes_of(4000, [](std::int64_t row) { return row < 100; }),
      labelled_by<float>(2000, [](std::int64_t row) { return static_cast<float>(row) / 3; })};
  for (const Dataset& data : sorted) {
    EXPECT_ERROR(UsageError, "sorted by 'targets'", DataStream(data, BlockShuffledScheme{}));
    EXPECT_NO_THROW(DataStream(data, BlockShuffledScheme{.allow_sorted = true}));
    EXPECT_NO_THROW(DataStream(data, BlockShuffledScheme{.blocks_mixed = 64}));
    pack(data, folder / "data.hrp", {.shuffle = true});
    EXPECT_NO_THROW(DataStream(open(folder / "data.hrp"), BlockShuffledScheme{}));
  }
}

TEST(SortedData, IsNotSeenInRandomPeriodicOrConstantLabels) {
  Random random(1, "labels", {});
  const auto pick = [&](std::size_t low, std::size_t high) -> std::size_t {
    return random.integer(low, high);
  };
  for (int trial = 0; trial < 120; ++trial) {
    const auto classes = static_cast<std::int64_t>(pick(1, std::size_t{1} << pick(0, 7)));
    const Dataset data = with_classes_of(random.integer(2, 800), [&](std::int64_t row) {
      if (trial % 3 == 0) return row % classes;
      return trial % 3 == 1 ? random.integer(0, classes - 1) : random.integer(0, classes) / classes;
    });
    const BlockShuffledScheme scheme{.block_size = pick(1, 100), .blocks_mixed = pick(1, 4)};
    EXPECT_NO_THROW(DataStream(data, scheme)) << "trial " << trial;
  }
}

TEST(ShuffledPack, HasEachExampleOnceUnderItsKeyAndIsTheSameEachTime) {
  const TempFolder folder;
  const Dataset data = with_classes_of(50, [](std::int64_t row) { return row / 10; });
  pack(data, folder / "one.hrp", {.workers = 1, .shuffle = true});
  pack(data, folder / "other.hrp", {.workers = 3, .shuffle = true});
  EXPECT_EQ(read_file(folder / "one.hrp"), read_file(folder / "other.hrp"));
  const std::vector<Delivered> examples = load_all(open(folder / "one.hrp"));
  EXPECT_NE(examples, load_all(data));
  EXPECT_THAT(examples, ::testing::UnorderedElementsAreArray(load_all(data)));
}

}  // namespace
}  // namespace headrace::testing
