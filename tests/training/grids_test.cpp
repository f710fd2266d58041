#include "src/base/core/access.h"
#include "tests/support/errors.h"
#include "tests/training/examples.h"
#include "training/run/training_run.h"

namespace headrace {
namespace {

using namespace testing;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

Trainer trained_on_images(const Model& model, const TrainerOptions& options) {
  Trainer trainer(model, image_schema(), options);
  std::int64_t first = 0;
  for (const std::int64_t size : {23, 2, 37, 1}) {
    trainer.step(image_batch(first, first + size));
    first += size;
  }
  return trainer;
}

TEST(Grids, PassTheCheckOfEachInstructionSet) {
  for (const KernelCheck& check : check_device("cpu")) {
    EXPECT_EQ(check.failure, "") << check.name << " on " << check.ran_on;
  }
}

TEST(Mixer, ComputesEachHalfOfABlockAsOneNode) {
  const Trainer trainer(small_mixer(), image_schema());
  // The input, its patches and their dense layer; four halves; the norm, the mean and the head.
  EXPECT_EQ(detail::Access::impl(trainer)->plan().nodes.size(), 10U);
}

TEST(Mixer, GivesTheSameBitsOnAnyNumberOfThreads) {
  const Schema schema = schema_of({1, 32, 32}, 3);
  const Batch batch = random_batch(70, 1024, 3, 1);
  const auto weights = [&](std::size_t threads) {
    Trainer trainer(Mixer({4, 16, 1, 8, 24}), schema, {.threads = threads});
    trainer.step(batch);
    trainer.step(batch);
    return parameters_of(trainer);
  };
  EXPECT_TRUE(weights(1) == weights(2));
}

TEST(Mixer, GetsTheWeightsOfOneDeviceInStagesUnderEverySchedule) {
  TrainerOptions options{.optimizer = Sgd({0.2}), .max_gradient_norm = 0.5};
  const Trainer single = trained_on_images(small_mixer(), options);
  for (const char* schedule : {"gpipe", "1f1b", "zero-bubble"}) {
    options.stages = {.devices = {"cpu:0", "cpu:1", "cpu:2"},
                      .microbatches = 3,
                      .schedule = parse_stage_schedule(schedule)};
    const Trainer staged = trained_on_images(small_mixer(), options);
    for (const std::string& name : single.parameter_names()) {
      EXPECT_THAT(floats_of(staged.parameter(name)),
                  Pointwise(FloatNear(2e-6), floats_of(single.parameter(name))))
          << schedule << ", " << name;
    }
  }
}

TEST(Mixer, LeavesFrozenLayersAloneAndTeachesTheRestAlike) {
  const Trainer fresh(small_mixer(), image_schema());
  Trainer whole(small_mixer(), image_schema(), {.optimizer = Sgd({1})});
  Trainer part(
      small_mixer(), image_schema(),
      {.optimizer = Sgd({1}), .groups = {{"stem", {}, 0}, {"blocks.1.mlp_tokens.fc1", {}, 0}}});
  whole.step(image_batch(0, 9));
  part.step(image_batch(0, 9));
  for (const ParameterDescription& each : part.describe()) {
    const Trainer& expected = each.learning_rate_multiplier == 0 ? fresh : whole;
    EXPECT_EQ(part.parameter(each.name), expected.parameter(each.name)) << each.name;
  }
}

TEST(Patches, AreTheSameWhereverTheChannelsLie) {
  const Model model = parse_model("input(features) | patches(2) | flatten");
  const auto cut = [&](const SourceSpec& source, const std::vector<float>& pixels) {
    Trainer trainer(model, {{source}}, {.loss = Loss::mean});
    return floats_of(
        trainer.predict(Batch({{"features", Tensor(pixels, {1, std::ssize(pixels)})}})));
  };
  const auto expected = ElementsAre(0, 1, 4, 5, 10, 11, 14, 15, 2, 3, 6, 7, 12, 13, 16, 17);
  EXPECT_THAT(cut({"features", DType::float32, {2, 2, 4}},
                  {0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17}),
              expected);
  EXPECT_THAT(cut({.name = "features", .shape = {2, 4, 2}, .is_channels_last = true},
                  {0, 10, 1, 11, 2, 12, 3, 13, 4, 14, 5, 15, 6, 16, 7, 17}),
              expected);
  EXPECT_THAT(cut({"features", DType::float32, {2, 4}}, {0, 1, 2, 3, 4, 5, 6, 7}),
              ElementsAre(0, 1, 4, 5, 2, 3, 6, 7));
}

TEST(Grids, LayersThatDoNotFitThemAreRefusedWithTheRemedy) {
  const auto with = [](const std::string& text) {
    Trainer(parse_model("input(features) | " + text), image_schema());
  };
  EXPECT_ERROR(UsageError, "leave flatten out", Trainer(Mixer(), schema_of({48}, 3)));
  EXPECT_ERROR(UsageError, "4x4 do not fill images of 4x6", with("patches(4) | flatten | dense"));
  EXPECT_ERROR(UsageError, "the loss needs a vector, but gets the grid (6, 3)",
               with("patches(2) | dense"));
  EXPECT_ERROR(UsageError, "bias needs a vector", with("patches(2) | bias"));
  EXPECT_ERROR(UsageError, "concat needs a vector", with("patches(2) | keep(a) | concat([a, a])"));
  EXPECT_ERROR(UsageError, "dense(axis=patches) needs a grid", with("dense(axis=patches)"));
  EXPECT_ERROR(UsageError, "mean_pool needs a grid", with("mean_pool"));
  EXPECT_ERROR(UsageError, "have 48 and (6, 8)",
               with("keep(a) | patches(2) | keep(b) | add([a, b])"));
  const Trainer trainer(small_mixer(), image_schema());
  EXPECT_ERROR(UsageError, "cuts patches from features: float32 (2, 4, 6)",
               detail::Access::impl(trainer)->check_same(schema_of({2, 6, 4}, 3)));
}

Trainer batch_norm_of_one_value(TrainerOptions options) {
  options.loss = Loss::mean;
  return {parse_model("input(features) | batch_norm(momentum=0.5, name=n) | dense"),
          {{{"features", DType::float32, {1}}}},
          options};
}

std::vector<float> statistics_after(Trainer& trainer, const std::vector<float>& values) {
  trainer.step(Batch({{"features", Tensor(values, {std::ssize(values), 1})}}));
  return {floats_of(trainer.parameter("n.running_mean"))[0],
          floats_of(trainer.parameter("n.running_var"))[0]};
}

TEST(BatchNorm, ItsStatisticsIgnoreTheOptimizerTheScheduleAndClipping) {
  Trainer trainer = batch_norm_of_one_value(
      {.optimizer = AdamW(), .learning_rate_schedule = Warmup(100), .max_gradient_norm = 1e-3});
  EXPECT_THAT(statistics_after(trainer, {2, 4, 6}), ElementsAre(2, 2.5));
  EXPECT_EQ(to_string(trainer.describe()[2]), "n.running_mean (1): running average, dense, on cpu");
}

TEST(BatchNorm, KeepsItsStatisticsThroughOneExampleABadStepAndWhileFrozen) {
  Trainer trainer = batch_norm_of_one_value({});
  EXPECT_THAT(statistics_after(trainer, {9}), ElementsAre(0, 1));
  EXPECT_ERROR(DataError, "not finite", statistics_after(trainer, {1, NAN}));
  EXPECT_THAT(statistics_after(trainer, {2, 4, 6}), ElementsAre(2, 2.5));
  Trainer frozen = batch_norm_of_one_value({.groups = {{"n", {}, 0}}});
  EXPECT_THAT(statistics_after(frozen, {2, 4, 6}), ElementsAre(0, 1));
}

TEST(BatchNorm, InStagesAveragesTheStatisticsOfItsMicrobatches) {
  Trainer trainer =
      batch_norm_of_one_value({.stages = {.devices = {"cpu:0", "cpu:1"}, .microbatches = 8}});
  // It makes only two parts. The means are 1 and 7, and the variances 2 and 8.
  EXPECT_THAT(statistics_after(trainer, {0, 2, 5, 9}), ElementsAre(2, 3));
}

}  // namespace
}  // namespace headrace
