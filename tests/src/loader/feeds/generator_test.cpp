#include <atomic>

#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/images.h"
#include "tests/support/streams.h"
#include "tests/support/waiting.h"

namespace headrace::testing {
namespace {

/// Counts from 100 times the epoch.
Generator counter(std::int64_t count) {
  return {pair_schema(), [count](GeneratorContext& context) {
            for (std::int64_t i = 0; i < count; ++i)
              context.yield(pair_of(100 * context.epoch() + i));
          }};
}

Generator failing_after(std::int64_t count) {
  return {pair_schema(), [count](GeneratorContext& context) {
            for (std::int64_t i = 0; i < count; ++i) context.yield(pair_of(i));
            throw std::runtime_error("the socket closed");
          }};
}

TEST(Generator, RunsAnewForEachLoop) {
  Loader loader({counter(5), SequentialScheme{.batch_size = 2}});
  EXPECT_TRUE(loader.stream().is_sequential());
  EXPECT_EQ(batches_of(loader), (std::vector<Numbers>{{0, 1}, {2, 3}, {4}}));
  EXPECT_EQ(joined(batches_of(loader)), count_up(100, 105));
  EXPECT_EQ(joined(batches_of({counter(5), SequentialScheme{2, true}})), count_up(0, 4));
  EXPECT_THAT(batches_of({counter(0), SequentialScheme{}}), ::testing::IsEmpty());
}

TEST(Generator, CanBeStartedResetAndStartedAgain) {
  std::atomic<int> started = 0;
  std::atomic<int> ended = 0;
  const Generator endless(pair_schema(), [&](GeneratorContext& context) {
    ++started;
    const std::shared_ptr<void> on_exit(nullptr, [&](void*) { ++ended; });
    for (std::int64_t i = 0;; ++i) context.yield(pair_of(i));
  });
  {
    Loader loader({endless, SequentialScheme{.batch_size = 3}});
    linger();
    EXPECT_EQ(started, 0);
    for (int round = 1; round <= 20; ++round) {
      EXPECT_EQ(numbers_in(*++loader.begin()), count_up(3, 6));
      if (round % 2 == 0) continue;  // The next loop resets it too.
      loader.set_epoch(0);
      EXPECT_EQ(ended, round);
    }
  }
  EXPECT_EQ(started, 20);
  EXPECT_EQ(ended, 20);
}

TEST(Generator, StaysWithinItsCapacityAndTheBudget) {
  const auto made_ahead = [](std::size_t capacity, std::size_t budget, int at_least) {
    std::atomic<int> made = 0;
    const auto function = [&](GeneratorContext& context) {
      for (;; ++made) context.yield({{"features", Tensor(DType::uint8, {1000})}});
    };
    const Generator rows({{{"features", DType::uint8, {1000}}}}, function, {capacity});
    Loader loader({rows, SequentialScheme{.batch_size = 1}}, {.memory_budget = budget});
    loader.begin();
    EXPECT_TRUE(eventually([&] { return made >= at_least; }));
    linger();
    EXPECT_LE(loader.profile().peak_bytes, budget);
    return made.load();
  };
  EXPECT_EQ(made_ahead(1, 1_MiB, 1), 1);
  EXPECT_EQ(made_ahead(6, 1_MiB, 6), 6);
  EXPECT_LE(made_ahead(100, 3000, 2), 4);
}

TEST(Generator, WaitsAfterAResetForTheMemoryOfTheWorkThatWasCancelled) {
  const Generator rows({{{"features", DType::uint8, {1000}}}}, [](GeneratorContext& context) {
    for (std::uint8_t number = 0; number < 8; ++number) {
      context.yield({{"features", Tensor(std::vector(1000, number), {1000})}});
    }
  });
  std::atomic<bool> is_held = false;
  const auto slow_to_stop = [&](const Tensor& row, MappingContext& context) {
    if (row.values<std::uint8_t>()[0] == 4 && !is_held.exchange(true)) {
      EXPECT_TRUE(eventually([&] { return context.stop.stop_requested(); }));
      linger();
    }
    return row[0];
  };
  Loader loader(DataStream(rows, {4}) | Mapping(slow_to_stop, {.shape = Shape()}),
                {.workers = 2, .memory_budget = 7000});
  loader.begin();
  ASSERT_TRUE(eventually([&] { return is_held.load(); }));
  EXPECT_EQ(take_epoch(loader).size(), 8);
  EXPECT_LE(loader.profile().peak_bytes, 7000);
}

TEST(Generator, AnExceptionComesAfterItsExamplesAndNeverLooksLikeTheEnd) {
  Loader loader({failing_after(3), SequentialScheme{.batch_size = 2}});
  for (int epoch = 0; epoch < 2; ++epoch) {
    Loader::Iterator batch = loader.begin();
    EXPECT_EQ(numbers_in(*++batch), Numbers{2});
    EXPECT_ERROR(DataError, "generator: the socket closed", ++batch);
  }
  EXPECT_ERROR(DataError, "socket", run({failing_after(0), SequentialScheme{}}));
  EXPECT_ERROR(DataError, "socket", run({failing_after(1), SequentialScheme{2, true}}));
  EXPECT_ERROR(DataError, "socket", run(DataStream(failing_after(3), {2}) | Batching(8)));
  const Generator cancelling(pair_schema(), [](GeneratorContext&) { throw Cancelled("mine"); });
  EXPECT_ERROR(Cancelled, "mine", run({cancelling, SequentialScheme{}}));
  const Generator wrong(pair_schema(), [](GeneratorContext& context) { context.yield({}); });
  EXPECT_ERROR(UsageError, "generator: the example lacks", run({wrong, SequentialScheme{}}));
}

TEST(Generator, DrawsByTheSeedAndTheEpoch) {
  const Generator dice(pair_schema(), [](GeneratorContext& context) {
    context.yield(pair_of(context.random().integer(0, 1 << 30)));
  });
  const std::vector<Delivered> epochs = run({dice, SequentialScheme{}}, {}, 2);
  EXPECT_NE(epochs[0], epochs[1]);
  EXPECT_EQ(run({dice, SequentialScheme{}}, {}, 2), epochs);
  EXPECT_NE(run({dice, SequentialScheme{}, {.seed = 2}}, {}, 2), epochs);
}

TEST(Generator, ThatWaitsForSomethingElseIsToldToStop) {
  const FifoQueue silent(pair_schema());
  std::atomic<bool> was_told = false;
  const Generator relay(pair_schema(), [&](GeneratorContext& context) {
    context.yield(pair_of(1));
    EXPECT_THROW(silent.dequeue(context.stop()), Cancelled);
    was_told = context.stop().stop_requested();
  });
  {
    Loader loader({relay, SequentialScheme{.batch_size = 1}});
    loader.begin();
    linger();
  }
  EXPECT_TRUE(was_told);
}

TEST(Generator, ThatIsSlowToStopDoesNotKeepTheWorkersGoing) {
  std::atomic<bool> is_working = false;
  std::atomic<bool> was_cancelled = false;
  const Generator slow(pair_schema(), [&](GeneratorContext& context) {
    const std::shared_ptr<void> on_exit(
        nullptr, [&](void*) { EXPECT_TRUE(eventually([&] { return was_cancelled.load(); })); });
    for (const std::int64_t number : {0, 1}) context.yield(pair_of(number));
  });
  const Mapping endless([&](Tensor value, MappingContext& context) {
    if (value == scalar(0)) return value;
    is_working = true;
    was_cancelled = eventually([&] { return context.stop.stop_requested(); });
    return value;
  });
  Loader loader(DataStream(slow, {1}) | endless, {.workers = 1});
  loader.begin();
  ASSERT_TRUE(eventually([&] { return is_working.load(); }));
}

class GeneratedPictures : public ::testing::Test {
 protected:
  static Batch pictures() {
    std::vector<Tensor> rows(11);
    for (int i = 0; i < 11; ++i) rows[i] = make_picture(10 + i, 30 - i, i);
    return Batch({{"features", RaggedTensor::from_rows(rows)}});
  }

  const ArrayDataset dataset_{pictures().sources()};
  const Generator generator_{dataset_.schema(),
                             [](GeneratorContext& context) { context.yield_many(pictures()); }};
};

TEST_F(GeneratedPictures, AreTransformedAsADataSetsAre) {
  for (const char* text :
       {"", "random_flip", "resize(12) | random_fixed_size_crop(8, 8) | cast(float32) | flatten",
        "center_crop(8, 8) | cut_mix | flatten", "padding | rename(features, x)"}) {
    const Pipeline pipeline = parse_pipeline(text);
    const auto expected = run(DataStream(dataset_, SequentialScheme{4}) | pipeline, {}, 2);
    for (const LoaderOptions& options :
         {LoaderOptions{.workers = 4}, LoaderOptions{.workers = 2, .memory_budget = 1}}) {
      EXPECT_EQ(run(DataStream(generator_, {4}) | pipeline, options, 2), expected) << text;
    }
  }
}

TEST_F(GeneratedPictures, ThatPassTheBudgetAreReported) {
  Loader loader({generator_, {4}}, {.memory_budget = 4000});
  take_epoch(loader);
  EXPECT_EQ(loader.profile().oversized_count, 1);
  EXPECT_THAT(loader.profile().oversized_keys, ::testing::ElementsAre("4"));
}

TEST_F(GeneratedPictures, ThatATransformerCannotTakeFailOrAreSkipped) {
  const auto crops = [&](OnError on_error) {
    return DataStream(generator_, {4}, {.on_error = on_error}) | CenterCrop(13, 13);
  };
  EXPECT_ERROR(DataError, "example 0 of the generator", run(crops(OnError::fail)));
  Loader loader(crops(OnError::skip));
  const std::vector<Delivered> all = load_all(subset(dataset_, 3, 11), CenterCrop(13, 13));
  EXPECT_EQ(take_epoch(loader), all);
  EXPECT_EQ(loader.profile().bad_count, 3);
  EXPECT_ERROR(UsageError, "no examples to substitute", crops(OnError::substitute));
}

TEST_F(GeneratedPictures, ThatAreSkippedJustBeforeAnErrorAreStillReported) {
  const Generator failing(dataset_.schema(), [](GeneratorContext& context) {
    context.yield_many(pictures());
    throw DataError("the socket closed");
  });
  Loader loader(DataStream(failing, {4}, {.on_error = OnError::skip}) | CenterCrop(8, 23) |
                Batching(6));
  Loader::Iterator batch = loader.begin();
  EXPECT_ERROR(DataError, "socket", ++batch);
  EXPECT_EQ((++batch)->size(), 2);
  EXPECT_EQ(loader.profile().bad_count, 3);
}

DataStream as_others(const DataStream& stream) {
  return stream | FilterSources({"features"}) | Rename({{"features", "others"}});
}

TEST(Merge, PutsStreamsSideBySideUntilTheShortestEnds) {
  const DataStream shuffled(numbers(10), ShuffledScheme{4});
  Loader loader(Merge({shuffled, as_others({counter(7), {4}})}) | Cast(DType::int64));
  Loader alone(shuffled);
  for (const std::int64_t epoch : {0, 1}) {
    const std::vector<Delivered> merged = take_epoch(loader);
    const std::vector<Delivered> first = take_epoch(alone);
    ASSERT_EQ(merged.size(), 7);
    for (std::int64_t i = 0; i < 7; ++i) {
      Delivered expected = first[i];
      expected.sources.push_back(scalar(100 * epoch + i));
      EXPECT_EQ(merged[i], expected);
    }
  }
}

TEST(Merge, PassesOnAnErrorThatFollowsAShortBatch) {
  const DataStream rows(numbers(10), SequentialScheme{4});
  EXPECT_ERROR(DataError, "socket", run(Merge({rows, as_others({failing_after(6), {4}})})));
}

TEST(Merge, CanBeDroppedWhileAQueueIsEmpty) {
  const FifoQueue queue(pair_schema());
  queue.enqueue(pair_of(9));
  Loader loader(Merge({{numbers(3), SequentialScheme{1}}, as_others({queue, {1}})}));
  EXPECT_EQ((*loader.begin())["others"][0], scalar(9));
}

TEST(Merge, WithAQueueHasAsManyEpochsAsTheQueueLasts) {
  const FifoQueue queue(pair_schema());
  for (std::int64_t i = 0; i < 9; ++i) queue.enqueue(pair_of(i));
  queue.close();
  Loader loader(Merge({DataStream(queue, {2}) | FilterSources({"features"}),
                       as_others({numbers(4), SequentialScheme{2}})}));
  EXPECT_EQ(loader.begin()->sources()[0].name, "features");
  for (const Numbers& epoch : {count_up(2, 4), count_up(4, 8), count_up(8, 9), Numbers()}) {
    EXPECT_EQ(joined(batches_of(loader)), epoch);
  }
}

TEST(Merge, AsksForABudgetThatIsEnoughForAllItsLoaders) {
  const DataStream rows(numbers(100), SequentialScheme{64});
  const Merge merged({rows, as_others(rows)});
  EXPECT_ERROR(UsageError, "needs 4608 bytes", Loader(merged, {.memory_budget = 4607}));
  EXPECT_EQ(run(merged, {.memory_budget = 4608}).size(), 100);
}

TEST(Merge, RefusesStreamsThatDoNotLineUp) {
  const DataStream rows(numbers(10), SequentialScheme{4});
  EXPECT_ERROR(UsageError, "two streams have a source 'features'", Merge({rows, rows}));
  EXPECT_ERROR(UsageError, "batches of 4, and another of 2",
               Merge({rows, as_others(rows) | Batching(2)}));
  const DataStream skipping(numbers(10), SequentialScheme{4}, {.on_error = OnError::skip});
  EXPECT_ERROR(UsageError, "out of step", Merge({rows, as_others(skipping)}));
  EXPECT_ERROR(UsageError, "at least one", Merge(std::vector<DataStream>()));
}

}  // namespace
}  // namespace headrace::testing
