#include <algorithm>

#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/training/examples.h"

namespace headrace {
namespace {

using namespace testing;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// Within a test, `Run` is a member of GoogleTest's.
using WholeRun = Run;

Dataset quadrants(std::vector<std::string> classes = {"odd", "even"}) {
  return ArrayDataset(exclusive_or(48, 1).sources(), {std::move(classes)});
}

RunOptions small_run(std::size_t epochs) {
  return {.settings = {.model = Mlp({4}),
                       .optimizer = Adam({0.05}),
                       .learning_rate_schedule = "cosine",
                       .epochs = epochs,
                       .batch_size = 8},
          .seed = 5,
          .valid_fraction = 0.25,
          .trainer = {.groups = {{"0", Sgd({0.1}), 0.5}}, .max_gradient_norm = 0.5}};
}

Checkpoint model_after(const Dataset& data, const RunOptions& options) {
  Run run(data, options);
  run.train();
  return run.model();
}

/// Twelve grey pictures of 5x6, with their channels first or last.
Dataset grey_pictures(const Shape& shape) {
  std::vector<std::uint8_t> pixels;
  for (const float value : noise(12 * 30, 1)) pixels.push_back(127 + 127 * value);
  const Labels labels = {0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2};
  return ArrayDataset({{"image", Tensor(pixels, shape)}, {"targets", Tensor(labels, {12})}},
                      {.classes = {"a", "b", "c"}});
}

TEST(Runs, ResumeWithAllTheirOwnSettingsToTheSameBits) {
  const TempFolder folder;
  RunOptions options = small_run(3);
  const Checkpoint unbroken = model_after(quadrants(), options);
  options.folder = folder.path();
  {
    WholeRun first(quadrants(), options);
    int questions = 0;
    first.train({.should_stop = [&] { return ++questions > 8; }});
    EXPECT_EQ(first.epochs().size(), 1U);
    EXPECT_ERROR(UsageError, "resume it in a new run", first.train());
  }
  std::vector<std::string> notices;
  const auto on_notice = [&](const std::string& line) { notices.push_back(line); };
  const RunOptions bare{.folder = folder.path(), .resume = true, .on_notice = on_notice};
  EXPECT_TRUE(model_after(quadrants(), bare).weights == unbroken.weights);
  EXPECT_THAT(notices, ElementsAre(HasSubstr("after 1 epochs and 2 batches")));
}

TEST(Runs, KeepTheBestWeightsWithoutAFolder) {
  RunOptions options = small_run(200);
  options.patience = 2;
  WholeRun run(quadrants(), options);
  run.train();
  ASSERT_EQ(run.best_epoch(), run.epochs().size() - 3);
  SavedRun best(run.model());
  EXPECT_NEAR(best.evaluate(best.held_out(quadrants())).loss,
              run.epochs()[*run.best_epoch()].valid->loss, 1e-6);
  EXPECT_FALSE(run.model().weights.at("0.weight") == run.trainer().parameter("0.weight"));
}

TEST(Runs, RefuseOptionsThatWouldBeIgnored) {
  const auto start = [](const RunOptions& options) { WholeRun(quadrants(), options).train(); };
  EXPECT_ERROR(UsageError, "as settings.optimizer", start({.trainer = {.optimizer = Sgd()}}));
  EXPECT_ERROR(UsageError, "stream.seed as seed", start({.stream = {.seed = 2}}));
  EXPECT_ERROR(UsageError, "needs a folder", start({.resume = true}));
  EXPECT_ERROR(UsageError, "is a URL", start({.folder = "s3://bucket/run"}));
  EXPECT_ERROR(UsageError, "batch_size must be", start({.settings = {.batch_size = 0}}));
  EXPECT_ERROR(UsageError, "only one of", start({.valid = quadrants(), .valid_fraction = 0.5}));
}

TEST(RunSettings, ForPhotographsStayFlatBesideAGivenMlpOrPipeline) {
  const Tensor tall(DType::uint8, {3, 5, 4});
  const Tensor wide(DType::uint8, {3, 4, 5});
  const ArrayDataset photographs(
      {{"features", RaggedTensor::from_rows({tall, wide})}, {"targets", Tensor(Labels{0, 1}, {2})}},
      {.classes = {"cat", "dog"}});
  const RunSettings for_model = choose_settings(photographs, {.model = Mlp({8})});
  EXPECT_EQ(to_string(*for_model.pipeline),
            to_string(parse_pipeline(
                "resize(32, 32) | random_flip | scale_and_shift(2/255, -1) | flatten")));
  const RunSettings for_pipeline = choose_settings(photographs, {.pipeline = Flatten()});
  EXPECT_EQ(to_string(*for_pipeline.model), "mlp(256, 128)");
  for (const RunSettings& settings : {for_model, for_pipeline}) {
    EXPECT_EQ(to_string(*settings.optimizer), to_string(Adam()));
    EXPECT_EQ(settings.learning_rate_schedule, "constant");
    EXPECT_EQ(settings.epochs, 10U);
    EXPECT_EQ(settings.batch_size, 128U);
  }
}

TEST(SavedRuns, PredictAlikeForADataSetALoaderAndOneImageInAnyLayout) {
  for (const Shape& shape : {Shape{12, 1, 5, 6}, Shape{12, 5, 6, 1}, Shape{12, 5, 6}}) {
    const Dataset data = grey_pictures(shape);
    SavedRun saved(model_after(data, {.settings = {.model = Mlp({4}), .epochs = 1}}));
    const Predictions all = saved.predict(data, {.top = 5, .batch_size = 1});
    ASSERT_EQ(all.top_classes.shape(), (Shape{12, 3}));
    const Tensor scores = all.values[7];
    const Tensor ranked = all.top_classes[7];
    EXPECT_TRUE(std::ranges::is_sorted(ranked.values<std::int64_t>(), std::greater(),
                                       [&](auto label) { return scores.values<double>()[label]; }));
    Loader bare(DataStream(data, SequentialScheme{1}));
    EXPECT_TRUE(saved.predict(bare).values == all.values);
    Loader prepared(saved.stream(data, 1));
    EXPECT_TRUE(saved.predict(prepared).values == all.values);

    const Tensor grey = data[7].at("image").reshape({5, 6});
    std::vector<std::uint8_t> colors;
    for (const std::uint8_t level : grey.values<std::uint8_t>()) {
      colors.insert(colors.end(), 3, level);
    }
    EXPECT_TRUE(saved.predict(grey).values[0] == scores);
    EXPECT_TRUE(saved.predict(Tensor(colors, {5, 6, 3})).values[0] == scores);
    EXPECT_ERROR(UsageError, "of uint8, and these are float32",
                 saved.predict(Tensor(DType::float32, {5, 6})));
  }
}

TEST(StartFrom, RenewsJustTheLayersThatGiveTheOutputsWhenTheClassesDiffer) {
  const auto renewed = [](const std::string& model, const Schema& before, const Schema& now) {
    const Trainer first(parse_model(model), before, {.seed = 2});
    Checkpoint saved{.schema = before};
    for (const std::string& name : first.parameter_names()) {
      saved.weights[name] = first.parameter(name);
    }
    const Trainer fresh(parse_model(model), now);
    Trainer second(parse_model(model), now);
    std::vector<std::string> head = start_from(second, now, saved);
    for (const std::string& name : second.parameter_names()) {
      const Trainer& origin = std::ranges::count(head, name) > 0 ? fresh : first;
      EXPECT_TRUE(second.parameter(name) == origin.parameter(name)) << name;
    }
    return head;
  };
  const Schema usual = table_schema(3);
  Schema reordered = usual;
  std::ranges::reverse(reordered.classes);
  EXPECT_THAT(renewed("mlp(3)", usual, usual), IsEmpty());
  EXPECT_THAT(renewed("mlp(3)", usual, reordered), ElementsAre("2.weight", "2.bias"));
  EXPECT_THAT(renewed("wide_deep(3)", usual, table_schema(4)),
              ElementsAre("wide.weight", "deep.2.weight", "deep.2.bias"));
  EXPECT_THAT(renewed("input(features) | dense(3) | dense(3, name=head)", usual, reordered),
              ElementsAre("head.weight", "head.bias"));
  EXPECT_ERROR(UsageError, "its '0.weight' is float32 (3, 3), not float32 (3, 4)",
               renewed("mlp(3)", schema_of({3}, 2), schema_of({4}, 3)));
}

}  // namespace
}  // namespace headrace
