#include <cstdlib>

#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/storage.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

using Indices = std::vector<std::size_t>;

DataStream requested(const Dataset& data, const StreamOptions& options = {}) {
  return {data, RequestedScheme{.batch_size = 4}, options};
}

Numbers numbers_for(Loader& loader, const Indices& indices, std::uint64_t draws) {
  Loader::Iterator loop = loader.before_begin();
  loader.request(indices, draws);
  return numbers_in(*++loop);
}

TEST(Request, BatchesComeAsRequestedAndTheLoopEndsWhenNoneIsLeft) {
  Loader loader(requested(numbers(3)));
  Loader::Iterator loop = loader.before_begin();
  loader.request({2, 2, 0, 1}, 0);
  loader.request({}, 0);
  EXPECT_EQ(numbers_in(*++loop), (Numbers{2, 2, 0, 1}));
  loader.request({1}, 0);
  EXPECT_EQ((++loop)->size(), 0U);
  EXPECT_EQ(numbers_in(*++loop), Numbers{1});
  EXPECT_TRUE(++loop == Loader::end());
  EXPECT_ERROR(UsageError, "no loop is under way", loader.request({1}, 0));
}

TEST(Request, ANewLoopDropsWhatTheLastOneHadRequested) {
  Loader loader(requested(numbers(9)));
  for (std::size_t index = 0; index < 3; ++index) {
    loader.before_begin();
    loader.request({8}, 0);
    loader.set_epoch(0);
    EXPECT_EQ(numbers_for(loader, {index}, 0), Numbers{static_cast<std::int64_t>(index)});
  }
}

TEST(Request, DrawsDependOnTheRequestsNumberAndTheRowButNotOnTheEpoch) {
  Loader loader(requested(numbers(3)) | with_draws());
  const Numbers first = numbers_for(loader, {0, 0}, 5);
  EXPECT_NE(first[0], first[1]);
  EXPECT_NE(numbers_for(loader, {0, 0}, 6), first);
  EXPECT_EQ(numbers_for(loader, {0, 0}, 5), first);
}

TEST(Request, WorkersBudgetAndStorageNeverChangeAByte) {
  const TempFolder folder;
  write_pets(folder, 10);
  const auto deliver = [&](const OpenOptions& opening, const LoaderOptions& options) {
    Loader loader(requested(open(folder.path(), opening)) | RandomResizedCrop(8, 8), options);
    Loader::Iterator loop = loader.before_begin();
    for (std::size_t batch = 0; batch < 12; ++batch) {
      loader.request(Indices(1 + batch % 4, batch % 10), batch);
    }
    std::vector<std::vector<Delivered>> batches;
    while (++loop != Loader::end()) batches.push_back(examples_of(*loop));
    return batches;
  };
  const auto expected = deliver({}, {.workers = 1});
  EXPECT_EQ(expected.size(), 12U);
  for (const std::size_t budget : {1_KiB, 40_KiB, 64_MiB}) {
    EXPECT_EQ(deliver({.storage = std::make_shared<WatchedStorage>()},
                      {.workers = 8, .memory_budget = budget}),
              expected);
  }
}

TEST(Request, OneThatDoesNotFitIsRefused) {
  Loader loader(requested(numbers(3)));
  loader.before_begin();
  EXPECT_ERROR(UsageError, "no example 3 among the 3", loader.request({3}, 0));
  EXPECT_ERROR(UsageError, "5 examples", loader.request(Indices(5, 0), 0));
  EXPECT_ERROR(UsageError, "cannot resume", loader.state());
  EXPECT_ERROR(UsageError, "cannot be sharded", requested(numbers(3), {.shard = {0, 2}}));
  EXPECT_ERROR(UsageError, "RequestedScheme",
               Loader(DataStream(numbers(3), SequentialScheme{})).request({0}, 0));
}

TEST(StreamIndices, AreThoseOfTheBatchesThatALoaderDelivers) {
  const DataStream stream(numbers(11), ShuffledScheme{.batch_size = 2}, {.shard = {1, 2}});
  std::vector<Numbers> told;
  for (std::size_t batch = 0; batch < stream.batches_per_epoch(); ++batch) {
    const Indices indices = stream.indices(0, batch);
    told.emplace_back(indices.begin(), indices.end());
  }
  EXPECT_EQ(told, batches_of(stream));
  EXPECT_ERROR(UsageError, "no batch 3", stream.indices(0, 3));
}

TEST(AllocateBatch, GivesTheMemoryThatABatchIsWrittenTo) {
  const DataStream stream(numbers(4), SequentialScheme{.batch_size = 4});
  const auto shifted_by = [](std::size_t shift) {
    return [shift](std::size_t bytes) -> std::shared_ptr<std::byte> {
      const std::shared_ptr<void> block(std::aligned_alloc(4096, (bytes / 4096 + 2) * 4096),
                                        std::free);
      return {block, static_cast<std::byte*>(block.get()) + shift};
    };
  };
  Loader loader(stream, {.allocate_batch = shifted_by(1024)});
  for (int epoch = 0; epoch < 3; ++epoch) {
    const Batch batch = *loader.begin();
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(batch["features"].bytes().data()) % 4096, 1024U);
    EXPECT_EQ(numbers_in(batch), count_up(0, 4));
  }
  EXPECT_ERROR(UsageError, "not aligned",
               Loader(stream, {.allocate_batch = shifted_by(8)}).begin());
}

}  // namespace
}  // namespace headrace::testing
