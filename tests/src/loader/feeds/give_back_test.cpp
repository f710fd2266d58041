// Whatever a loader has taken from a queue and not delivered is in the queue again afterwards.

#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/streams.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

Queue filled(Queue queue, std::int64_t count) {
  for (std::int64_t number = 0; number < count; ++number) queue.enqueue(pair_of(number));
  queue.close();
  return queue;
}

Queue closed_queue(std::int64_t count) {
  return filled(FifoQueue(pair_schema()), count);
}

Numbers rest_of(const Queue& queue) {
  const std::optional<Batch> batch = queue.dequeue_up_to(1000);
  return batch ? numbers_in(*batch) : Numbers();
}

DataStream renamed(const DataStream& stream, const std::string& name) {
  return stream | FilterSources({"features"}) | Rename({{"features", name}});
}

Transformer failing_at(std::int64_t number) {
  return Mapping([number](Tensor value) {
    if (value == scalar(number)) throw std::runtime_error("smudged");
    return value;
  });
}

/// Takes up to `count` batches, and drops the loader.
Numbers take_and_drop(const DataStream& stream, std::size_t count, const LoaderOptions& options) {
  Loader loader(stream, options);
  Numbers taken;
  Loader::Iterator batch = loader.before_begin();
  for (; count > 0 && ++batch != Loader::end(); --count)
    taken = joined({taken, numbers_in(*batch)});
  return taken;
}

TEST(DroppedLoader, GivesBackTheBatchesThatItHadTakenAhead) {
  const Queue queue = closed_queue(100);
  {
    Loader loader({queue, {10}}, {.workers = 16});
    EXPECT_EQ(numbers_in(*loader.begin()), count_up(0, 10));
    ASSERT_TRUE(eventually([&] { return queue.size() == 0; }));
  }
  EXPECT_EQ(rest_of(queue), count_up(10, 100));
}

TEST(DroppedLoader, LosesAndRepeatsNothingThroughFiltersRegroupingsAndMerges) {
  const Filter is_even(
      [](const Example& it) { return it.at("features").values<std::int64_t>()[0] % 2 == 0; });
  Random random(1, "give back", {});
  const auto pick = [&](std::size_t low, std::size_t high) -> std::size_t {
    return random.integer(low, high);
  };
  for (int trial = 0; trial < 60; ++trial) {
    const Queue queue = closed_queue(40);
    DataStream stream(queue, {pick(1, 6)});
    std::size_t step = 1;
    std::string recipe;
    for (std::size_t parts = pick(0, 4); parts > 0; --parts) {
      const std::size_t kind = pick(0, 2);
      recipe += "fbm"[kind];
      if (kind == 0) step = 2;
      if (kind == 0) stream = stream | is_even;
      if (kind == 1) stream = stream | Batching(pick(1, 7));
      if (kind != 2) continue;
      const DataStream other(numbers(pick(4, 30)), SequentialScheme{stream.batch_size()});
      stream = Merge({renamed(other, std::to_string(parts)), stream});
    }
    SCOPED_TRACE("trial " + std::to_string(trial) + ": " + recipe);
    Numbers all;
    for (int loader = 0; loader < 3; ++loader) {
      all = joined({all, take_and_drop(stream, pick(0, 6), {.workers = pick(1, 4)})});
    }
    all = joined({all, rest_of(queue)});
    std::erase_if(all, [&](std::int64_t number) { return number % step != 0; });
    ASSERT_EQ(all.size(), 40 / step);
    for (std::size_t place = 0; place < all.size(); ++place) ASSERT_EQ(all[place], place * step);
  }
}

TEST(DroppedLoader, LeavesAShuffleQueueTheOrderThatItsSeedDecides) {
  const auto shuffling = [] { return filled(RandomShuffleQueue(pair_schema(), {.seed = 3}), 50); };
  const Queue queue = shuffling();
  const Numbers first = take_and_drop({queue, {4}}, 2, {.workers = 3});
  EXPECT_EQ(joined({first, rest_of(queue)}), rest_of(shuffling()));
}

TEST(DroppedLoader, GivesBackABatchThatFailedUnlessItsLoopWentOn) {
  for (const bool goes_on : {false, true}) {
    const Queue queue = closed_queue(8);
    {
      Loader loader(DataStream(queue, {2}) | failing_at(3));
      Loader::Iterator batch = loader.begin();
      EXPECT_ERROR(DataError, "smudged", ++batch);
      if (goes_on) ++batch;
    }
    EXPECT_EQ(rest_of(queue), count_up(goes_on ? 6 : 2, 8));
  }
}

TEST(QueueStream, LeavesInTheQueueWhatARegroupingDropsButNotWhatAFilterDoes) {
  const Queue queue = closed_queue(10);
  Loader loader(DataStream(queue, {3}) | Batching(4, {.drop_last = true}));
  EXPECT_EQ(joined(batches_of(loader)), count_up(0, 8));
  EXPECT_EQ(rest_of(queue), count_up(8, 10));

  const Queue rejected = closed_queue(10);
  run(DataStream(rejected, {3}) | Filter([](const Example&) { return false; }));
  EXPECT_EQ(rejected.size(), 0);
}

TEST(Merge, KeepsForTheNextEpochWhatAShortBatchCutsFromAQueues) {
  const Queue queue = closed_queue(12);
  Loader loader(Merge({{queue, {3}}, renamed({numbers(5), SequentialScheme{3}}, "other")}));
  EXPECT_EQ(joined(batches_of(loader)), count_up(0, 5));
  EXPECT_EQ(queue.size(), 7);
  EXPECT_EQ(joined(batches_of(loader)), count_up(5, 10));
  EXPECT_EQ(joined(batches_of(loader)), count_up(10, 12));
}

TEST(Merge, LeavesTheLongerOfTwoQueuesAllThatFoundNoPartner) {
  for (const std::int64_t shorter : {4, 5}) {
    const Queue longer = closed_queue(20);
    Loader loader(Merge({{longer, {2}}, renamed({closed_queue(shorter), {2}}, "other")}));
    EXPECT_EQ(joined(batches_of(loader)), count_up(0, shorter));
    EXPECT_EQ(rest_of(longer), count_up(shorter, 20));
  }
}

TEST(Merge, GoesOnPastAQueuesBatchThatFailed) {
  Loader loader(Merge({DataStream(closed_queue(6), {2}) | failing_at(3)}));
  Loader::Iterator batch = loader.begin();
  EXPECT_ERROR(DataError, "smudged", ++batch);
  EXPECT_EQ(++batch, Loader::end());
  EXPECT_EQ(joined(batches_of(loader)), count_up(4, 6));
}

}  // namespace
}  // namespace headrace::testing
