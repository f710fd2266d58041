#include <algorithm>

#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/packs.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

/// The ranks' batches end to end, round by round. It checks that each rank is as long as it says.
std::vector<std::int64_t> run_ranks(const Dataset& dataset, const Scheme& scheme, std::size_t count,
                                    Remainder remainder) {
  std::vector<std::vector<Numbers>> ranks;
  for (std::size_t rank = 0; rank < count; ++rank) {
    const DataStream stream(dataset, scheme, {.shard = {rank, count, remainder}});
    ranks.push_back(batches_of(stream | with_draws()));
    EXPECT_EQ(ranks[rank].size(), ranks[0].size());
    EXPECT_EQ(ranks[rank].size(), stream.batches_per_epoch());
    EXPECT_EQ(joined(ranks[rank]).size(), stream.examples_per_epoch());
    if (remainder == Remainder::allow_empty) continue;
    EXPECT_EQ(ranks[rank].back().size(), ranks[0].back().size());
  }
  std::vector<Numbers> in_turn;
  for (std::size_t batch = 0; batch < ranks[0].size(); ++batch) {
    for (const std::vector<Numbers>& rank : ranks) in_turn.push_back(rank.at(batch));
  }
  return joined(in_turn);
}

TEST(Shards, TogetherAreOneProcessWithALargerBatch) {
  Random random(1, "shards", {});
  for (int trial = 0; trial < 25; ++trial) {
    const std::size_t count = random.integer(1, 5);
    const std::size_t batch_size = random.integer(1, 4);
    const std::size_t size = random.integer(count, 40);
    SCOPED_TRACE(::testing::Message() << size << " examples, " << count << " x " << batch_size);
    const Dataset data = numbers(size);
    const Numbers whole = joined(batches_of(DataStream(data, ShuffledScheme{}) | with_draws()));
    const ShuffledScheme scheme{batch_size};

    EXPECT_EQ(run_ranks(data, scheme, count, Remainder::allow_empty), whole);
    EXPECT_EQ(run_ranks(data, scheme, count, Remainder::drop),
              Numbers(whole.begin(), whole.end() - size % count));
    const Numbers padded = run_ranks(data, scheme, count, Remainder::pad);
    ASSERT_EQ(padded.size(), (size + count - 1) / count * count);
    EXPECT_TRUE(std::equal(whole.begin(), whole.end(), padded.begin()));
    for (std::size_t i = size; i < padded.size(); ++i) {
      EXPECT_EQ(padded[i] % draw_unit, whole[i - size] % draw_unit);
    }
  }
}

TEST(Shards, DropLastLeavesOutTheWholeShortRound) {
  const DataStream stream(numbers(23), SequentialScheme{.batch_size = 4, .drop_last = true},
                          {.shard = {.rank = 1, .count = 2}});
  EXPECT_EQ(batches_of(stream), (std::vector<Numbers>{{4, 5, 6, 7}, {12, 13, 14, 15}}));
}

TEST(Shards, ByDefaultARankKeepsAnExampleBackForALastBatchThatWouldBeEmpty) {
  const auto of_rank = [](std::size_t rank, Remainder remainder) {
    return batches_of({numbers(7), SequentialScheme{2}, {.shard = {rank, 3, remainder}}});
  };
  EXPECT_EQ(of_rank(0, Shard().remainder), (std::vector<Numbers>{{0, 1}, {6}}));
  EXPECT_EQ(of_rank(2, Shard().remainder), (std::vector<Numbers>{{4}, {5}}));
  EXPECT_EQ(of_rank(2, Remainder::allow_empty), (std::vector<Numbers>{{4, 5}, Numbers()}));
}

TEST(Shards, ByDefaultHaveAsManyBatchesNoneEmptyAndEachExampleOnceWithItsDraws) {
  for (const auto& [count, batch_size] :
       {std::pair<std::size_t, std::size_t>{2, 2}, {3, 3}, {4, 2}}) {
    for (std::size_t size = count; size <= 2 * count * batch_size + count; ++size) {
      SCOPED_TRACE(::testing::Message() << size << " examples, " << count << " x " << batch_size);
      std::vector<Numbers> all;
      for (std::size_t rank = 0; rank < count; ++rank) {
        const DataStream stream(numbers(size), ShuffledScheme{batch_size},
                                {.shard = {rank, count}});
        const std::vector<Numbers> own = batches_of(stream | with_draws());
        EXPECT_EQ(own.size(), (size - 1) / (count * batch_size) + 1);
        EXPECT_EQ(joined(own).size(), stream.examples_per_epoch());
        all.insert(all.end(), own.begin(), own.end());
      }
      for (const Numbers& batch : all) EXPECT_TRUE(!batch.empty() && batch.size() <= batch_size);
      const auto whole = batches_of(DataStream(numbers(size), ShuffledScheme{}) | with_draws());
      EXPECT_THAT(joined(all), ::testing::UnorderedElementsAreArray(joined(whole)));
    }
  }
}

TEST(Shards, WithNoExampleToKeepBackAreRefusedOnEveryRank) {
  for (const std::size_t rank : {0, 1}) {
    EXPECT_ERROR(UsageError, "set the shard's remainder to pad",
                 DataStream(numbers(7), SequentialScheme{1}, {.shard = {rank, 2}}));
    EXPECT_EQ(batches_of({numbers(8), SequentialScheme{1}, {.shard = {rank, 2}}}).size(), 4);
  }
}

TEST(Shards, MayOutnumberTheExamples) {
  const auto last_of_five = [](Remainder remainder) {
    return DataStream(numbers(2), SequentialScheme{}, {.shard = {4, 5, remainder}});
  };
  EXPECT_ERROR(UsageError, "an empty batch", last_of_five(Remainder::keep));
  Loader loader(last_of_five(Remainder::allow_empty));
  for (int epoch = 0; epoch < 5; ++epoch) EXPECT_EQ(batches_of(loader), std::vector<Numbers>(1));
  EXPECT_EQ(batches_of(last_of_five(Remainder::pad)), std::vector<Numbers>{{0}});
  EXPECT_ERROR(UsageError, "leaves nothing of 2 examples for 5", last_of_five(Remainder::drop));
}

TEST(Shards, PadABlockShuffledPackFromItsStart) {
  const TempFolder folder;
  write_pets(folder, 9);
  const Dataset pets = packed(open(folder.path()), folder / "pets.hrp");
  const BlockShuffledScheme scheme{.batch_size = 2, .block_size = 2, .blocks_mixed = 2};
  const auto last = run({pets, scheme, {.shard = {1, 2, Remainder::pad}}}).back();
  EXPECT_EQ(last, run({pets, scheme}).front());
}

TEST(Shards, ThatCannotBeAreRefused) {
  const auto shard = [](std::size_t rank, std::size_t count) {
    return DataStream(numbers(8), SequentialScheme{}, {.shard = {rank, count}});
  };
  EXPECT_ERROR(UsageError, "no rank 2 among 2", shard(2, 2));
  EXPECT_ERROR(UsageError, "no rank 0 among 0", shard(0, 0));
  EXPECT_ERROR(UsageError, "too many", shard(0, std::size_t{1} << 60));
  EXPECT_ERROR(UsageError, "unpack makes the stream sequential, so it cannot be sharded",
               shard(0, 2) | Unpack());
  const FifoQueue queue(numbers(1).schema());
  EXPECT_ERROR(UsageError, "the queue makes the stream sequential",
               DataStream(queue, SequentialScheme{}, {.shard = {0, 2}}));
}

}  // namespace
}  // namespace headrace::testing
