#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "src/base/random/distributions.h"
#include "tests/support/errors.h"
#include "tests/support/streams.h"

namespace headrace::testing {
namespace {

/// Example `i` is all `i`, in `features` of (2, 10, 12) and in `mask` of (10, 12), and of class
/// `i`.
DataStream flat_pictures(std::size_t batch_size = 4) {
  Tensor pictures(DType::uint8, {4, 2, 10, 12});
  Tensor masks(DType::int32, {4, 10, 12});
  for (int i = 0; i < 4; ++i) {
    std::ranges::fill(pictures[i].values<std::uint8_t>(), i);
    std::ranges::fill(masks[i].values<std::int32_t>(), i);
  }
  const ArrayDataset data(
      {{"features", pictures}, {"mask", masks}, {"targets", Tensor(count_up(0, 4), {4})}},
      {.classes = {"a", "b", "c", "d"}});
  return {data, SequentialScheme{batch_size}};
}

Cast as_floats() {
  return Cast(DType::float32, {{"features", "mask"}});
}

/// The share that the first example of each epoch keeps.
std::vector<float> kept_shares(const MixOptions& options, int epochs) {
  std::vector<float> shares;
  const auto examples = run(flat_pictures() | as_floats() | Mixup(options), {}, epochs);
  for (std::size_t i = 0; i < examples.size(); i += 4) {
    shares.push_back(examples[i].sources[2].values<float>()[0]);
  }
  return shares;
}

TEST(Mixup, BlendsEachExampleAndItsTargetWithTheOneBefore) {
  const DataStream stream = flat_pictures() | as_floats() | Mixup() | Flatten();
  EXPECT_EQ(to_string(stream.schema()["targets"]), "targets: float32 (4)");
  EXPECT_FALSE(stream.is_sequential());
  const std::vector<Delivered> examples = run(stream);
  const float kept = examples[0].sources[2].values<float>()[0];
  ASSERT_TRUE(kept > 0 && kept < 1);
  for (int i = 0; i < 4; ++i) {
    const int before = (i + 3) % 4;
    std::vector<float> targets(4);
    targets[i] = kept;
    targets[before] = 1 - kept;
    EXPECT_EQ(examples[i].sources[2], Tensor(targets, {4}));
    EXPECT_EQ(examples[i].sources[0],
              Tensor(std::vector(240, kept * i + (1 - kept) * before), {240}));
  }
}

TEST(Mixup, TakesItsOptions) {
  EXPECT_NEAR(std::ranges::count(kept_shares({.probability = 0.25}, 200), 1), 150, 25);
  for (const float share : kept_shares({.alpha = 1000}, 20)) EXPECT_NEAR(share, 0.5, 0.06);
  const DataStream floats = flat_pictures() | as_floats();
  EXPECT_EQ((floats | Mixup({.classes = 9})).schema()["targets"].shape, Shape{9});
  const auto only_masks = run(floats | Mixup({.which_sources = {"mask"}}));
  EXPECT_EQ(only_masks[1].sources[0], run(floats)[1].sources[0]);
  EXPECT_NE(only_masks[1].sources[1], run(floats)[1].sources[1]);
}

TEST(Mixup, BlendsTargetsThatAreFloatsAsTheyAre) {
  const Pipeline floats = Cast(DType::float64, {{"features", "targets"}});
  for (const Delivered& example :
       run(DataStream(numbers(5), SequentialScheme{}) | floats | Mixup())) {
    EXPECT_EQ(example.sources[1], example.sources[0]);
    EXPECT_NE(example.sources[1].values<double>()[0], std::stod(example.key));
  }
}

TEST(Mixup, DrawsFromTheBetaDistribution) {
  for (const double alpha : {0.01, 0.2, 1.0, 8.0}) {
    Random random(1, "beta", {});
    constexpr int draws = 20'000;
    double second = 0;
    double fourth = 0;
    double mean = 0;
    for (int i = 0; i < draws; ++i) {
      const double centred = detail::draw_symmetric_beta(alpha, random) - 0.5;
      mean += centred / draws;
      second += std::pow(centred, 2) / draws;
      fourth += std::pow(centred, 4) / draws;
    }
    EXPECT_NEAR(mean, 0, 0.012) << alpha;
    EXPECT_NEAR(second * 4 * (2 * alpha + 1), 1, 0.04) << alpha;
    EXPECT_NEAR(fourth * 16 * (2 * alpha + 1) * (2 * alpha + 3) / 3, 1, 0.08) << alpha;
  }
}

TEST(CutMix, PastesOneBoxIntoEveryImageAndWeighsTargetsByItsArea) {
  int boxes = 0;
  const std::vector<Delivered> examples = run(flat_pictures() | CutMix(), {}, 30);
  for (std::size_t n = 0; n < examples.size(); ++n) {
    const int own = static_cast<int>(n % 4);
    const auto pixels = examples[n].sources[0].values<std::uint8_t>();
    const auto mask = examples[n].sources[1].values<std::int32_t>();
    EXPECT_TRUE(std::ranges::equal(pixels.first(120), mask));
    EXPECT_TRUE(std::ranges::equal(pixels.last(120), mask));
    const auto pasted = std::ranges::count(mask, (own + 3) % 4);
    EXPECT_EQ(std::ranges::count(mask, own), 120 - pasted);
    EXPECT_FLOAT_EQ(examples[n].sources[2].values<float>()[own], 1 - pasted / 120.0);
    if (pasted == 0) continue;
    ++boxes;
    const auto is_pasted = [&](int value) { return value != own; };
    const auto first = std::ranges::find_if(mask, is_pasted) - mask.begin();
    const auto last = mask.rend() - std::find_if(mask.rbegin(), mask.rend(), is_pasted) - 1;
    EXPECT_EQ((last / 12 - first / 12 + 1) * (last % 12 - first % 12 + 1), pasted);
  }
  EXPECT_GT(boxes, 90);
}

TEST(CutMix, GivesAMaskInTargetsTheBoxWhetherItIsNamedOrNot) {
  const DataStream masks =
      flat_pictures() | FilterSources({"features", "mask"}) | Rename({{"mask", "targets"}});
  const auto named = run(masks | CutMix({.which_sources = {"features", "targets"}}));
  EXPECT_EQ(run(masks | CutMix()), named);
  EXPECT_EQ(named[2].sources[1], run(flat_pictures() | CutMix())[2].sources[1]);
}

TEST(Mixing, LeavesABatchOfOneButForItsTargetsForm) {
  const std::vector<Delivered> examples = run(flat_pictures(3) | CutMix());
  EXPECT_EQ(examples[3].sources[0], run(flat_pictures())[3].sources[0]);
  EXPECT_EQ(examples[3].sources[2], Tensor(std::vector<float>{0, 0, 0, 1}, {4}));
}

TEST(Mixing, GivesTheSameBytesWhenTheBudgetLeavesItToTheConsumer) {
  const DataStream stream =
      flat_pictures() | CutMix() | RandomFixedSizeCrop(4, 4) | as_floats() | Mixup();
  constexpr std::size_t one_batch = 4 * (240 + 480 + 8) + 64;
  Loader cramped(stream, {.workers = 3, .memory_budget = one_batch});
  EXPECT_EQ(take_epoch(cramped), run(stream));
  EXPECT_LE(cramped.profile().peak_bytes, one_batch);
}

TEST(Mixing, IsCheckedWhenTheStreamIsBuiltAndLeftOutOfEvaluation) {
  EXPECT_ERROR(UsageError, "put scale_and_shift or cast before it", flat_pictures() | Mixup());
  EXPECT_ERROR(UsageError, "expected (channel, height, width)",
               flat_pictures() | Flatten() | CutMix());
  EXPECT_ERROR(UsageError, "differ in size",
               flat_pictures() | CenterCrop(4, 4, {{"mask"}}) | CutMix());
  const DataStream unnamed = DataStream(numbers(5), SequentialScheme{}) | Cast(DType::float32);
  EXPECT_ERROR(UsageError, "names no classes", unnamed | Mixup());
  EXPECT_ERROR(DataError, "row 3: mixup: the label 3 is not among the 3",
               run(unnamed | Mixup({.classes = 3})));
  EXPECT_ERROR(UsageError, "alpha", Mixup({.alpha = 0}));
  EXPECT_ERROR(UsageError, "probability", CutMix({.probability = 2}));
  EXPECT_EQ(to_string(parse_pipeline("cut_mix | flatten | mixup").for_evaluation()), "flatten");
}

}  // namespace
}  // namespace headrace::testing
