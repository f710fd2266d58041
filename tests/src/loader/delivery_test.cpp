#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

Pipeline small_crops() {
  return MinimumImageDimensions(64, 64) | RandomFixedSizeCrop(16, 16) | RandomFlip() |
         ScaleAndShift(1.0 / 255, 0) | Flatten();
}

std::vector<std::size_t> batch_sizes(Loader& loader) {
  std::vector<std::size_t> sizes;
  for (const Batch& batch : loader) sizes.push_back(batch.size());
  return sizes;
}

TEST(Delivery, WorkersBudgetAndStorageNeverChangeAByte) {
  const TempFolder folder;
  write_pets(folder, 30);
  const auto crops = [&](const OpenOptions& options) {
    return DataStream(open(folder.path(), options), ShuffledScheme{.batch_size = 4}) |
           small_crops();
  };
  const std::vector<Delivered> expected = run(crops({}), {.workers = 1}, 2);
  constexpr std::size_t one_batch = 4 * (3 * 16 * 16 * 4 + 8);
  for (const OpenOptions& options :
       {OpenOptions{}, {.storage = std::make_shared<WatchedStorage>()}}) {
    for (const std::size_t workers : {1, 2, 16}) {
      for (const std::size_t budget : {one_batch, 2 * one_batch, 40_KiB, 100_KiB, 64_MiB}) {
        EXPECT_EQ(run(crops(options), {.workers = workers, .memory_budget = budget}, 2), expected)
            << workers << " workers, " << budget << " bytes";
      }
    }
  }
}

TEST(Delivery, RaggedBatchesAreTheSameUnderAnyWorkersAndBudget) {
  const TempFolder folder;
  write_pets(folder, 20);
  const DataStream stream =
      DataStream(open(folder.path()), ShuffledScheme{.batch_size = 3}) | RandomFlip();
  const std::vector<Delivered> expected = run(stream, {.workers = 1}, 2);
  for (const std::size_t workers : {2, 16}) {
    for (const std::size_t budget : {90_KiB, 150_KiB, 400_KiB}) {
      EXPECT_EQ(run(stream, {.workers = workers, .memory_budget = budget}, 2), expected);
    }
  }
}

TEST(Delivery, EachEpochHasEveryExampleOnceWithItsOwnLabelAndKey) {
  for (const std::size_t workers : {1, 2, 16}) {
    Loader loader(DataStream(numbers(1003), ShuffledScheme{.batch_size = 32}),
                  {.workers = workers});
    for (int epoch = 0; epoch < 3; ++epoch) {
      std::vector<int> seen(1003);
      for (const Delivered& example : take_epoch(loader)) {
        const std::int64_t number = example.sources[0].values<std::int64_t>()[0];
        ASSERT_EQ(example.sources[1], example.sources[0]);
        ASSERT_EQ(example.key, std::to_string(number));
        ++seen.at(number);
      }
      EXPECT_EQ(seen, std::vector(1003, 1));
    }
  }
}

TEST(Delivery, AShuffledPhotographKeepsItsPixelsAndItsClass) {
  const TempFolder folder;
  write_pets(folder, 25);
  const DataStream stream(open(folder.path()), ShuffledScheme{.batch_size = 4});
  for (const Delivered& example : run(stream, {.workers = 4})) {
    EXPECT_EQ(example.sources[0], decode_jpeg(read_file(folder / example.key)));
    EXPECT_EQ(example.sources[1].values<std::int64_t>()[0], example.key.starts_with("dog") ? 1 : 0);
  }
}

TEST(Delivery, TheShortLastBatchIsKeptUnlessDropped) {
  Loader kept(DataStream(numbers(10), SequentialScheme{.batch_size = 4}));
  Loader dropped(DataStream(numbers(10), ShuffledScheme{.batch_size = 4, .drop_last = true}));
  EXPECT_THAT(batch_sizes(kept), ::testing::ElementsAre(4, 4, 2));
  EXPECT_THAT(batch_sizes(dropped), ::testing::ElementsAre(4, 4));
  EXPECT_ERROR(UsageError, "drop_last leaves nothing",
               DataStream(numbers(3), SequentialScheme{.batch_size = 4, .drop_last = true}));
}

TEST(Delivery, ALoopAfterABreakStartsTheNextEpoch) {
  const DataStream stream(numbers(50), ShuffledScheme{.batch_size = 5});
  const std::vector<Delivered> unbroken = run(stream, {}, 2);
  Loader loader(stream);
  Loader::Iterator abandoned = loader.begin();
  EXPECT_EQ(loader.next_epoch(), 1);
  EXPECT_EQ(take_epoch(loader), std::vector(unbroken.begin() + 50, unbroken.end()));
  EXPECT_ERROR(UsageError, "another loop over it began", ++abandoned);
}

TEST(Delivery, ALoopThatHasHadItsLastBatchEndsThoughAnotherHasBegun) {
  Loader loader(DataStream(numbers(4), SequentialScheme{2}));
  Loader::Iterator whole = ++loader.begin();
  Loader::Iterator later = loader.begin();
  for (int again = 0; again < 2; ++again) EXPECT_EQ(++whole, Loader::end());
  EXPECT_EQ(numbers_in(*++later), count_up(2, 4));
}

TEST(Delivery, ALoopWhoseLastExamplesWaitToBeRegroupedIsNotEndedByAnother) {
  Loader loader(DataStream(numbers(4), SequentialScheme{4}) | Batching(2));
  Loader::Iterator first = loader.begin();
  loader.begin();
  EXPECT_ERROR(UsageError, "another loop over it began", ++first);
}

TEST(Delivery, SetEpochGivesTheBatchesOfTheUnbrokenRun) {
  const DataStream stream(numbers(50), ShuffledScheme{.batch_size = 5});
  const std::vector<Delivered> unbroken = run(stream, {}, 4);
  Loader loader(stream);
  loader.set_epoch(3, 7);
  EXPECT_EQ(take_epoch(loader), std::vector(unbroken.begin() + 185, unbroken.end()));
  loader.set_epoch(0);
  EXPECT_EQ(take_epoch(loader), std::vector(unbroken.begin(), unbroken.begin() + 50));
  EXPECT_ERROR(UsageError, "an epoch has 10 batches", loader.set_epoch(0, 10));
}

TEST(Delivery, AnEpochWhoseCountCouldWrapIsRefused) {
  Loader loader(DataStream(numbers(6), SequentialScheme{2}));
  const std::vector<Delivered> first = take_epoch(loader);
  EXPECT_ERROR(UsageError, "expected an epoch from 0 to", loader.set_epoch(-1));
  loader.set_epoch(0xFFFF'FFFF'0000'0000);
  EXPECT_EQ(take_epoch(loader), first);
  EXPECT_EQ(take_epoch(loader), first);
}

TEST(Delivery, HeldBatchesAreNeverOverwrittenAndOutliveTheLoader) {
  std::vector<Batch> held;
  {
    Loader loader(DataStream(numbers(400), SequentialScheme{.batch_size = 8}),
                  {.memory_budget = 512});
    for (const Batch& batch : loader) held.push_back(batch);
    take_epoch(loader);
  }
  std::int64_t next = 0;
  for (const Batch& batch : held) {
    EXPECT_EQ(batch.keys()[0], std::to_string(next));
    for (const std::int64_t value : batch["features"].values<std::int64_t>()) {
      ASSERT_EQ(value, next++);
    }
  }
  EXPECT_EQ(next, 400);
}

TEST(Delivery, ReleasedBatchesLendTheirMemoryToLaterOnes) {
  const Tensor rows(DType::uint8, {200, 1024});
  Loader loader(DataStream(ArrayDataset({{"features", rows}}), SequentialScheme{.batch_size = 1}),
                {.memory_budget = 4_KiB});
  std::set<const std::byte*> buffers;
  for (const Batch& batch : loader) buffers.insert(batch["features"].bytes().data());
  EXPECT_LT(buffers.size(), 100);
}

TEST(Delivery, WorkRunsAheadIntoTheNextEpoch) {
  std::atomic<int> calls = 0;
  const Mapping count([&](const Tensor& value) { return ++calls, value; });
  Loader loader(DataStream(numbers(20), SequentialScheme{.batch_size = 5}) | count);
  take_epoch(loader);
  EXPECT_TRUE(eventually([&] { return calls >= 40; }));
  take_epoch(loader);
  EXPECT_LE(calls, 60) << "the work done ahead was thrown away";
}

TEST(Delivery, ReadsOverlapAndNeverRunOnAComputeThread) {
  const TempFolder folder;
  write_pets(folder, 40);
  std::mutex mutex;
  std::set<std::thread::id> readers;
  std::set<std::thread::id> workers;
  const auto enrol = [&](std::set<std::thread::id>& threads) {
    const std::lock_guard lock(mutex);
    threads.insert(std::this_thread::get_id());
    return threads.size();
  };
  // The first read is slow, to show the latency. The rest last until eight are under way, or
  // a second: on a busy machine computing is slow too, and it takes more latency to call for eight.
  const auto storage = std::make_shared<WatchedStorage>();
  std::atomic<int> begun = 0;
  storage->before_read = [&](const auto&...) {
    if (++begun == 1) return linger();
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    eventually([&] { return enrol(readers) >= 8 || std::chrono::steady_clock::now() > end; });
  };
  const Mapping note([&](const Tensor& image) { return enrol(workers), image; });
  run(DataStream(open(folder.path(), {.storage = storage}), SequentialScheme{}) | note,
      {.workers = 1});
  EXPECT_GE(readers.size(), 8);
  EXPECT_EQ(workers.size(), 1);
  EXPECT_FALSE(readers.contains(*workers.begin()));
}

TEST(Delivery, SeveralLoadersShareAStreamAcrossThreads) {
  const DataStream stream(numbers(500), ShuffledScheme{.batch_size = 7});
  const std::vector<Delivered> expected = run(stream);
  std::vector<std::jthread> consumers(4);
  for (std::jthread& consumer : consumers) {
    consumer = std::jthread([&] { EXPECT_EQ(run(stream), expected); });
  }
}

TEST(Delivery, AMovedLoaderGoesOnAndItsShellSaysSo) {
  auto first = std::make_unique<Loader>(DataStream(numbers(6), SequentialScheme{.batch_size = 4}));
  Loader second(std::move(*first));
  EXPECT_THAT(batch_sizes(second), ::testing::ElementsAre(4, 2));
  EXPECT_ERROR(UsageError, "moved from", first->begin());
}

}  // namespace
}  // namespace headrace::testing
