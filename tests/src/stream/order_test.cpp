#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include <gtest/gtest.h>
#include <zlib.h>

#include "src/base/random/permutation.h"
#include "tests/support/errors.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

using detail::Permutation;

/// How many standard deviations the counts' chi-squared lies from that of equally likely cells.
double unevenness(const std::vector<int>& counts) {
  const double expected = std::reduce(counts.begin(), counts.end(), 0.0) / counts.size();
  double chi_squared = 0;
  for (const int count : counts) chi_squared += std::pow(count - expected, 2) / expected;
  const double freedom = counts.size() - 1;
  return std::abs(chi_squared - freedom) / std::sqrt(2 * freedom);
}

Permutation shuffle_of(std::uint64_t size, std::uint64_t epoch) {
  return {size, Random(1, "test", {.epoch = epoch})};
}

std::uint32_t crc_of(const std::vector<Delivered>& examples) {
  uLong crc = 0;
  for (const Delivered& example : examples) {
    const std::span<const std::byte> bytes = example.sources[0].bytes();
    crc = crc32(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }
  return crc;
}

TEST(Shuffle, IsAPermutationAtEverySize) {
  for (const std::uint64_t size : {1, 2, 3, 7, 63, 64, 65, 1000, 4096, 4097}) {
    const Permutation order = shuffle_of(size, size);
    std::vector<int> seen(size);
    for (std::uint64_t position = 0; position < size; ++position) ++seen.at(order(position));
    EXPECT_EQ(seen, std::vector(size, 1)) << size;
  }
}

TEST(Shuffle, MakesEveryOrderOfAFewExamplesEquallyLikely) {
  std::map<std::uint64_t, int> orders;
  for (std::uint64_t epoch = 0; epoch < 12'000; ++epoch) {
    const Permutation order = shuffle_of(5, epoch);
    ++orders[order(0) + 5 * (order(1) + 5 * (order(2) + 5 * order(3)))];
  }
  std::vector<int> counts;
  counts.reserve(orders.size());
  for (const auto& [order, count] : orders) counts.push_back(count);
  EXPECT_EQ(counts.size(), 120);
  EXPECT_LT(unevenness(counts), 4);
}

TEST(Shuffle, PutsAnExampleAnywhereAndNeighboursAnyDistanceApart) {
  constexpr std::uint64_t size = 1000;
  std::vector<int> places(size);
  std::vector<int> distances(size - 1);
  for (std::uint64_t epoch = 0; epoch < 30'000; ++epoch) {
    const Permutation order = shuffle_of(size, epoch);
    ++places[order(0)];
    ++distances.at((order(501) + size - order(500)) % size - 1);
  }
  EXPECT_LT(unevenness(places), 4);
  EXPECT_LT(unevenness(distances), 4);
}

TEST(Shuffle, DependsOnTheSeedAndEpochButNotTheBatchSize) {
  const auto epochs = [](std::size_t batch_size, std::uint64_t seed) {
    return run(DataStream(numbers(40), ShuffledScheme{batch_size}, {.seed = seed}), {}, 2);
  };
  const std::vector<Delivered> both = epochs(8, 1);
  EXPECT_EQ(epochs(7, 1), both);
  EXPECT_NE(epochs(8, 2), both);
  EXPECT_FALSE(std::equal(both.begin(), both.begin() + 40, both.begin() + 40));
}

TEST(RandomDraws, AreUniformOverTheirRanges) {
  Random random(1, "test", {});
  std::vector<int> integers(101);
  std::vector<int> fractions(100);
  for (int draw = 0; draw < 50'000; ++draw) {
    ++integers.at(random.integer(-50, 50) + 50);
    ++fractions.at(static_cast<std::size_t>(100 * random.uniform()));
  }
  EXPECT_LT(unevenness(integers), 4);
  EXPECT_LT(unevenness(fractions), 4);
  EXPECT_EQ(random.integer(7, 7), 7);
  EXPECT_ERROR(UsageError, "[1, 0] is empty", random.integer(1, 0));
}

TEST(RandomDraws, DifferWithEveryPartOfTheirKey) {
  const std::set<std::uint64_t> draws = {Random(1, "a", {})(),
                                         Random(2, "a", {})(),
                                         Random(1, "b", {})(),
                                         Random(1, "a", {.epoch = 1})(),
                                         Random(1, "a", {.position = 1})(),
                                         Random(1, "a", {.occurrence = 1})()};
  EXPECT_EQ(draws.size(), 6);
}

// Saved states depend on these sequences. A change to any of them needs a new `random_version`.
TEST(RandomVersionOne, KeepsItsSequences) {
  ASSERT_EQ(random_version, 1);
  Random random(1, "golden", {.epoch = 2, .position = 3, .occurrence = 4});
  EXPECT_EQ(random(), 2329534902579276273U);
  EXPECT_EQ(random.integer(0, 1'000'000), 58884);
  EXPECT_EQ(random.uniform(), 0.5015565760973044);

  const Dataset rows = numbers(1000);
  EXPECT_EQ(crc_of(run(DataStream(rows, ShuffledScheme{}), {}, 2)), 3678481147U);
  EXPECT_EQ(crc_of(run(DataStream(rows, BlockShuffledScheme{.blocks_mixed = 3}), {}, 2)),
            428194858U);
  EXPECT_EQ(crc_of(load_all(split(rows).valid)), 3033252128U);
  EXPECT_EQ(crc_of(load_all(k_fold(rows)[1].valid)), 2082248581U);
  EXPECT_EQ(crc_of(run({subset(rows, 0, 3), WeightedScheme{8, false, {1, 2, 3}, 99}}, {}, 2)),
            1997956613U);
  EXPECT_EQ(crc_of(run({concatenate({rows, rows}), ClassBalancedScheme{}}, {}, 2)), 15927661U);

  Tensor grids(DType::int32, {50, 20, 30});
  std::iota(grids.values<std::int32_t>().begin(), grids.values<std::int32_t>().end(), 0);
  const DataStream stream(ArrayDataset({{"features", grids}}), SequentialScheme{});
  EXPECT_EQ(crc_of(run(stream | RandomFixedSizeCrop(2, 2), {}, 2)), 167921712U);
  EXPECT_EQ(crc_of(run(stream | RandomFlip(), {}, 2)), 1604399525U);
  EXPECT_EQ(crc_of(run(stream | CutMix(), {}, 2)), 179003303U);
  EXPECT_EQ(crc_of(run(stream | Cast(DType::float32) | Mixup({.alpha = 0.2}), {}, 4)), 3415769995U);
}

TEST(RandomVersionOne, KeepsTheDrawsOfTheAugmentations) {
  Tensor pictures(DType::uint8, {20, 3, 20, 30});
  std::iota(pictures.values<std::uint8_t>().begin(), pictures.values<std::uint8_t>().end(), 0);
  const DataStream stream(ArrayDataset({{"features", pictures}}), SequentialScheme{});
  const auto crc_after = [&](const char* text) {
    return crc_of(run(stream | parse_pipeline(text), {}, 2));
  };
  EXPECT_EQ(crc_after("random_resized_crop(8, 8)"), 1616328602U);
  EXPECT_EQ(crc_after("random_2d_rotation"), 3887240489U);
  EXPECT_EQ(crc_after("color_jitter(0.4, 0.4, 0.4, 0.1, probability=0.8)"), 166193667U);
  EXPECT_EQ(crc_after("grayscale(probability=0.5)"), 2263296391U);
  EXPECT_EQ(crc_after("gaussian_blur(5)"), 860782359U);
  EXPECT_EQ(crc_after("random_erasing(noise=true)"), 2331590325U);
  EXPECT_EQ(crc_after("cast(float32) | random_erasing(noise=true)"), 842794932U);
}

TEST(RandomVersionOne, KeepsTheDrawsOfSubstitutesGeneratorsAndQueues) {
  const DataStream substituting(numbers(100), SequentialScheme{},
                                {.on_error = OnError::substitute});
  EXPECT_EQ(crc_of(run(substituting | OneHot(50), {}, 2)), 3745731095U);

  const Generator dice(pair_schema(), [](GeneratorContext& context) {
    context.yield(pair_of(context.random().integer(0, 1 << 30)));
  });
  EXPECT_EQ(crc_of(run({dice, SequentialScheme{}}, {}, 2)), 1983850266U);

  const RandomShuffleQueue queue(pair_schema());
  for (std::int64_t number = 0; number < 100; ++number) queue.enqueue(pair_of(number));
  queue.close();
  EXPECT_EQ(crc_of(run({queue, SequentialScheme{}})), 158485616U);
}

}  // namespace
}  // namespace headrace::testing
