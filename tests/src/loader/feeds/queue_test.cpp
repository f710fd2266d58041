#include <algorithm>
#include <atomic>
#include <numeric>
#include <thread>

#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/streams.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

Batch pairs(std::int64_t begin, std::int64_t end) {
  const Tensor column(count_up(begin, end), {end - begin});
  return Batch({{"targets", column}, {"features", column}});
}

Numbers drain(const Queue& queue) {
  Numbers all;
  while (const auto batch = queue.dequeue_up_to(7)) all = joined({all, numbers_in(*batch)});
  return all;
}

TEST(FifoQueue, KeepsTheOrderOfSingleAndBulkCalls) {
  const FifoQueue queue(pair_schema());
  queue.enqueue(pair_of(0));
  queue.enqueue_many(pairs(1, 6));
  EXPECT_EQ(queue.size(), 6);
  EXPECT_EQ(queue.dequeue(), pair_of(0));
  EXPECT_EQ(numbers_in(*queue.dequeue_many(2)), Numbers({1, 2}));
  EXPECT_EQ(numbers_in(*queue.dequeue_up_to(3)), Numbers({3, 4, 5}));
}

TEST(Queues, HoldAProducerAtTheCapacityAndLetBulkCallsExceedIt) {
  const FifoQueue queue(pair_schema(), {.capacity = 3});
  std::atomic<bool> is_done = false;
  const std::jthread producer([&] {
    queue.enqueue_many(pairs(0, 100));
    is_done = true;
  });
  ASSERT_TRUE(eventually([&] { return queue.size() == 3; }));
  linger();
  EXPECT_FALSE(is_done);
  EXPECT_EQ(numbers_in(*queue.dequeue_many(100)), count_up(0, 100));
}

TEST(Queues, ADequeueManyThatCannotBeFilledLosesNothing) {
  const FifoQueue queue(pair_schema(), {.capacity = 2});
  std::jthread consumer([&] { EXPECT_FALSE(queue.dequeue_many(10)); });
  queue.enqueue_many(pairs(0, 7));
  queue.close();
  consumer.join();
  EXPECT_FALSE(queue.dequeue_many(8));
  EXPECT_EQ(numbers_in(*queue.dequeue_up_to(8)), count_up(0, 7));
  EXPECT_FALSE(queue.dequeue_up_to(8));
  EXPECT_FALSE(queue.dequeue());
}

TEST(Queues, CloseRefusesNewEnqueuesAndLetsPendingOnesFinish) {
  const FifoQueue queue(pair_schema(), {.capacity = 2});
  const std::jthread producer([&] { queue.enqueue_many(pairs(0, 9)); });
  ASSERT_TRUE(eventually([&] { return queue.size() == 2; }));
  EXPECT_FALSE(queue.is_closed());
  queue.close();
  EXPECT_TRUE(queue.is_closed());
  EXPECT_ERROR(Cancelled, "closed", queue.enqueue(pair_of(9)));
  EXPECT_EQ(drain(queue), count_up(0, 9));
}

TEST(Queues, CloseCanCancelPendingEnqueues) {
  const FifoQueue queue(pair_schema(), {.capacity = 2});
  const std::jthread producer(
      [&] { EXPECT_ERROR(Cancelled, "7 of 9 examples", queue.enqueue_many(pairs(0, 9))); });
  ASSERT_TRUE(eventually([&] { return queue.size() == 2; }));
  queue.close({.cancel_pending_enqueues = true});
  EXPECT_EQ(drain(queue), Numbers({0, 1}));
}

TEST(Queues, AStoppedDequeuePutsBackWhatItHadTaken) {
  const FifoQueue queue(pair_schema(), {.capacity = 2});
  std::jthread consumer([&](const std::stop_token& stop) {
    EXPECT_ERROR(Cancelled, "stopped", queue.dequeue_many(10, stop));
  });
  queue.enqueue_many(pairs(0, 5));
  consumer = {};
  std::jthread producer([&](const std::stop_token& stop) {
    EXPECT_ERROR(Cancelled, "stopped", queue.enqueue(pair_of(5), stop));
  });
  producer = {};
  queue.close();
  EXPECT_EQ(drain(queue), count_up(0, 5));
}

TEST(RandomShuffleQueue, KeepsItsMinimumUntilItIsClosed) {
  const RandomShuffleQueue queue(pair_schema(), {.capacity = 10, .min_after_dequeue = 4});
  queue.enqueue_many(pairs(0, 6));
  std::atomic<std::size_t> taken = 0;
  std::jthread consumer([&] {
    while (queue.dequeue()) ++taken;
  });
  ASSERT_TRUE(eventually([&] { return taken == 2; }));
  linger();
  EXPECT_EQ(queue.size(), 4);
  queue.close();
  consumer.join();
  EXPECT_EQ(taken, 6);
}

TEST(RandomShuffleQueue, DrawsEvenlyAndByItsSeed) {
  const auto shuffled = [](std::uint64_t seed) {
    const RandomShuffleQueue queue(pair_schema(), {.seed = seed});
    queue.enqueue_many(pairs(0, 5));
    queue.close();
    return drain(queue);
  };
  EXPECT_EQ(shuffled(3), shuffled(3));
  std::vector<int> cells(25);
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    const Numbers order = shuffled(seed);
    for (std::size_t place = 0; place < 5; ++place) ++cells.at(5 * place + order.at(place));
  }
  for (const int count : cells) EXPECT_NEAR(count, 200, 50);
}

TEST(Queues, DeliverEveryPairOfAThousandProducersOnceAndIntact) {
  constexpr std::int64_t producers = 1024;
  const Schema schema{{{"x", DType::int64, {varying}}, {"y", DType::int64}}};
  const RandomShuffleQueue queue(schema, {.capacity = 64, .min_after_dequeue = 16});
  const auto x_of = [](std::int64_t y) { return Tensor(Numbers(y % 5, -y), {y % 5}); };
  const std::jthread closer([&] {
    std::vector<std::jthread> threads(producers);
    for (std::int64_t first = 0; first < producers; ++first) {
      threads[first] = std::jthread([&, first] {
        for (std::int64_t y = first; y < 3 * producers; y += producers) {
          queue.enqueue({{"x", x_of(y)}, {"y", scalar(y)}});
        }
      });
    }
    threads.clear();
    queue.close();
  });
  linger();
  Numbers arrived;
  for (const Delivered& example : run({queue, SequentialScheme{.batch_size = 5}})) {
    arrived.push_back(example.sources[1].values<std::int64_t>()[0]);
    EXPECT_EQ(example.sources[0], x_of(arrived.back()));
  }
  std::ranges::sort(arrived);
  EXPECT_EQ(arrived, count_up(0, 3 * producers));
}

TEST(Queues, RefuseWhatDoesNotFitAndTakeNoneOfIt) {
  const FifoQueue queue({pair_schema().sources, {"cat", "dog"}});
  EXPECT_ERROR(UsageError, "lacks 'targets'", queue.enqueue({{"features", scalar(0)}}));
  Example extra = pair_of(0);
  extra["more"] = scalar(0);
  EXPECT_ERROR(UsageError, "got 3 sources", queue.enqueue(extra));
  EXPECT_ERROR(UsageError, "expected 'features: int64 ()', got float32 (0)",
               queue.enqueue({{"features", Tensor()}, {"targets", scalar(0)}}));
  EXPECT_ERROR(DataError, "the label 2 is not among the 2", queue.enqueue_many(pairs(0, 3)));
  EXPECT_EQ(queue.size(), 0);
  EXPECT_ERROR(UsageError, "at least 1", queue.dequeue_many(0));
  EXPECT_ERROR(UsageError, "capacity", FifoQueue(pair_schema(), {.capacity = 0}));
  EXPECT_ERROR(UsageError, "below the capacity of 4", RandomShuffleQueue(pair_schema(), {4, 4}));
  EXPECT_ERROR(UsageError, "no sources", FifoQueue(Schema{}));
}

TEST(QueueStream, GoesOnAfterABreakWithNothingLost) {
  const FifoQueue queue(pair_schema());
  queue.enqueue_many(pairs(0, 20));
  queue.close();
  Loader loader(DataStream(queue, SequentialScheme{.batch_size = 4}) | Batching(3));
  EXPECT_EQ(numbers_in(*loader.begin()), count_up(0, 3));
  loader.set_epoch(5);
  EXPECT_EQ(joined(batches_of(loader)), count_up(3, 20));
  EXPECT_THAT(batches_of(loader), ::testing::IsEmpty());
}

TEST(QueueStream, LeavesADroppedLastBatchInTheQueue) {
  const FifoQueue queue(pair_schema());
  queue.enqueue_many(pairs(0, 10));
  queue.close();
  EXPECT_EQ(joined(batches_of({queue, SequentialScheme{4, true}})), count_up(0, 8));
  EXPECT_EQ(drain(queue), Numbers({8, 9}));
}

TEST(QueueStream, CanBeDroppedWhileItWaitsForProducers) {
  const FifoQueue queue(pair_schema());
  queue.enqueue_many(pairs(0, 6));
  {
    Loader loader({queue, SequentialScheme{.batch_size = 4}});
    EXPECT_EQ(numbers_in(*loader.begin()), count_up(0, 4));
    ASSERT_TRUE(eventually([&] { return queue.size() == 0; }));
  }
  EXPECT_EQ(queue.size(), 2);
}

}  // namespace
}  // namespace headrace::testing
