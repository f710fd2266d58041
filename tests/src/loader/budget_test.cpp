#include <atomic>

#include <gtest/gtest.h>

#include "src/loader/memory_needs.h"
#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

Dataset blank_rows(std::int64_t count, std::int64_t bytes) {
  return ArrayDataset({{"features", Tensor(DType::uint8, {count, bytes})}});
}

TEST(MemoryBudget, AStalledConsumerPutsTheWorkersToSleepWithinIt) {
  for (const std::size_t workers : {1, 2, 16}) {
    std::atomic<std::size_t> bytes_made = 0;
    const Mapping count([&](const Tensor& row) { return bytes_made += row.size(), row; });
    Loader loader(DataStream(blank_rows(2000, 1024), SequentialScheme{.batch_size = 10}) | count,
                  {.workers = workers, .memory_budget = 200_KiB});
    EXPECT_TRUE(eventually([&] { return bytes_made >= 50_KiB; })) << "it did not work ahead";
    linger();
    EXPECT_LE(bytes_made, 200_KiB);
    EXPECT_EQ(take_epoch(loader).size(), 2000);
    EXPECT_LE(loader.profile().peak_bytes, 200_KiB);
    EXPECT_EQ(loader.profile().oversized_count, 0);
  }
}

TEST(MemoryBudget, ReadsAheadCountAgainstIt) {
  const TempFolder folder;
  const std::vector<std::uint8_t> file = encode_jpeg(make_picture(100, 100, 1), {.quality = 100});
  for (int i = 0; i < 200; ++i) folder.write(std::to_string(i) + ".jpg", file);
  const auto storage = std::make_shared<WatchedStorage>();
  std::atomic<bool> is_open = false;
  const Mapping gate([&](Tensor image, MappingContext& context) {
    eventually([&] { return is_open || context.stop.stop_requested(); });
    return image;
  });
  const std::size_t budget = 20 * file.size();
  Loader loader(DataStream(open(folder.path(), {.storage = storage}), SequentialScheme{}) |
                    CenterCrop(4, 4) | gate,
                {.workers = 2, .memory_budget = budget});
  EXPECT_TRUE(eventually([&] { return storage->reads > 0; }));
  linger();
  EXPECT_LE(storage->bytes, budget);
  is_open = true;
  EXPECT_EQ(take_epoch(loader).size(), 200);
  EXPECT_LE(loader.profile().peak_bytes, budget);
}

TEST(MemoryBudget, OneTooSmallForABatchGivesTheSizeNeededAndThatSizeWorks) {
  const DataStream stream(blank_rows(100, 1000), SequentialScheme{.batch_size = 10});
  EXPECT_ERROR(UsageError, "needs 10000 bytes", Loader(stream, {.memory_budget = 9999}));
  for (const std::size_t workers : {1, 2, 16}) {
    Loader loader(stream, {.workers = workers, .memory_budget = 10000});
    EXPECT_EQ(take_epoch(loader).size(), 100);
    EXPECT_EQ(loader.profile().peak_bytes, 10000);
  }
}

TEST(MemoryBudget, AnExampleTooLargeForItRunsAloneAndIsReported) {
  const TempFolder folder;
  write_pets(folder, 12);
  folder.write("dog.99.jpg", encode_jpeg(make_picture(700, 700, 1)));
  const DataStream stream =
      DataStream(open(folder.path()), SequentialScheme{.batch_size = 4}) | Resize(8, 8);
  Loader loader(stream, {.workers = 4, .memory_budget = 400_KiB});
  EXPECT_EQ(take_epoch(loader), run(stream));
  EXPECT_THAT(loader.profile().oversized_keys, ::testing::ElementsAre("dog.99.jpg"));
  EXPECT_GT(loader.profile().peak_bytes, 700 * 700 * 3);
}

TEST(MemoryBudget, ARaggedBatchThatCannotFitFailsWithItsSize) {
  const Tensor row(DType::uint8, {1000});
  const ArrayDataset rows({{"features", RaggedTensor::from_rows(std::vector(40, row))}});
  const DataStream stream(rows, SequentialScheme{.batch_size = 20});
  EXPECT_ERROR(UsageError, "needs 20000 bytes", run(stream, {.memory_budget = 19999}));
  EXPECT_EQ(run(stream, {.memory_budget = 20000}).size(), 40);
}

/// Makes rows of `bytes` that are never finished, and so take no real memory.
Mapping endless_rows(std::int64_t bytes, std::atomic<std::size_t>& begun) {
  const auto wait = [&begun](const Tensor&, MappingContext& context) -> Tensor {
    ++begun;
    eventually([&] { return context.stop.stop_requested(); });
    throw Error("not needed");
  };
  return Mapping(wait, {.shape = Shape{bytes}});
}

TEST(MemoryBudget, TheDefaultGrowsToHoldFourBatches) {
  if (available_memory() < 4_GiB) GTEST_SKIP() << "the default rightly stays small here";
  std::atomic<std::size_t> begun = 0;
  const auto budget_for = [&](std::int64_t row_bytes) {
    const DataStream rows(blank_rows(100, 1), SequentialScheme{.batch_size = 10});
    return Loader(rows | endless_rows(row_bytes, begun), {.workers = 2}).profile().memory_budget;
  };
  EXPECT_EQ(budget_for(256), 256_MiB);
  EXPECT_EQ(budget_for(10_MiB), 400_MiB);
}

TEST(MemoryBudget, TheDefaultGrowsUntilEveryWorkerHasARow) {
  if (available_memory() < 4_GiB) GTEST_SKIP() << "the default rightly stays small here";
  std::atomic<std::size_t> begun = 0;
  const DataStream rows(blank_rows(100, 1), SequentialScheme{.batch_size = 1});
  const Loader loader(rows | endless_rows(32_MiB, begun), {.workers = 12});
  EXPECT_TRUE(eventually([&] { return begun == 12; }));
}

TEST(MemoryBudget, TheDefaultGrowsForScratchButNotToHoldMoreBatches) {
  detail::Budget budget(256_MiB, 4_GiB);
  detail::MemoryNeeds needs{
      .head = 1_MiB, .batches = 4_MiB, .scratch = 2_GiB, .example_scratch = 200_MiB};
  detail::fit_budget(budget, needs);
  EXPECT_GE(budget.available(detail::Use::scratch), 2_GiB);
  needs.scratch = needs.example_scratch = 1_MiB;
  detail::fit_budget(budget, needs);
  EXPECT_EQ(budget.available(detail::Use::stored), 256_MiB);

  needs.scratch = 100_GiB;
  detail::fit_budget(budget, needs);
  EXPECT_EQ(budget.limit(), 4_GiB);
  EXPECT_GE(budget.available(detail::Use::stored), 4_MiB);
}

TEST(MemoryBudget, OneThatIsChosenNeverGrows) {
  detail::Budget budget = detail::make_budget(64_MiB, 1_MiB);
  const std::size_t blocks =
      detail::fit_budget(budget, {.head = 1_MiB, .batches = 1_GiB, .blocks = 1_GiB});
  EXPECT_EQ(budget.limit(), 64_MiB);
  EXPECT_LE(blocks, 32_MiB);
}

TEST(MemoryBudget, BlocksLeaveRoomForARaggedBatch) {
  detail::Budget budget = detail::make_budget(256_MiB, 0);
  const std::size_t blocks =
      detail::fit_budget(budget, {.largest_batch = 120_MiB, .batches = 1_GiB, .blocks = 1_GiB});
  EXPECT_GT(blocks, 0);
  EXPECT_LE(blocks + 120_MiB, budget.available(detail::Use::stored));
}

TEST(MemoryBudget, TheLoadersOfAMergeShareWhatTheDefaultMayGrowTo) {
  EXPECT_LT(detail::make_budget(0, 0, 4).ceiling(), detail::make_budget(0, 0).ceiling() / 2);
}

}  // namespace
}  // namespace headrace::testing
