#include <cmath>
#include <limits>

#include "headrace/train.h"
#include "src/base/core/access.h"
#include "src/base/core/batch_contents.h"
#include "tests/support/errors.h"
#include "tests/training/examples.h"
#include "training/run/training_run.h"

namespace headrace {
namespace {

using ::testing::ElementsAre;
using namespace testing;
/// A model of one feature `x` whose logits are 0 and `x`.
Trainer threshold_model() {
  Trainer trainer(LinearModel(), schema_of({1}, 2));
  trainer.set_parameter("0.weight", Tensor(std::vector<float>{0, 1}, {2, 1}));
  trainer.set_parameter("0.bias", Tensor(DType::float32, {2}));
  return trainer;
}

TEST(Trainer, AnMlpLearnsWhatALinearModelCannot) {
  const auto accuracy_of = [](const Model& model, const Optimizer& optimizer) {
    Trainer trainer(model, schema_of({2}, 2), {.optimizer = optimizer});
    for (std::uint64_t step = 1; step <= 300; ++step) trainer.step(exclusive_or(32, step));
    return *trainer.evaluate(exclusive_or(500, 0)).accuracy;
  };
  EXPECT_GT(accuracy_of(Mlp({16, 16}), Adam({0.01})), 0.95);
  EXPECT_GT(accuracy_of(Mlp({16}), Sgd({.learning_rate = 0.1, .momentum = 0.9})), 0.95);
  EXPECT_LT(accuracy_of(LinearModel(), Adam({0.01})), 0.75);
}

TEST(Trainer, WeightsDependOnTheSeedAndNotOnTheThreads) {
  const auto trained = [](std::uint64_t seed, std::size_t threads) {
    Trainer trainer(Mlp({150, 70}), schema_of({530}, 3), {.seed = seed, .threads = threads});
    for (const std::size_t size : {130, 7, 140}) trainer.step(random_batch(size, 530, 3, size));
    return parameters_of(trainer);
  };
  const std::vector<Tensor> alone = trained(1, 1);
  for (const std::size_t threads : {1, 2, 4}) EXPECT_TRUE(trained(1, threads) == alone) << threads;
  EXPECT_FALSE(trained(2, 1) == alone);
}

TEST(Trainer, EvaluatingOtherBatchSizesBetweenStepsChangesNothing) {
  Trainer plain(Mlp({20}), schema_of({10}, 3));
  Trainer interrupted(Mlp({20}), schema_of({10}, 3));
  for (const std::size_t size : {5, 33, 1, 17}) {
    plain.step(random_batch(size, 10, 3, size));
    interrupted.step(random_batch(size, 10, 3, size));
    interrupted.evaluate(random_batch(3 * size, 10, 3, 0));
  }
  EXPECT_TRUE(parameters_of(plain) == parameters_of(interrupted));
  EXPECT_EQ(plain.take_loss(), interrupted.take_loss());
}

TEST(Trainer, AdamsBiasCorrectionCountsTheSteps) {
  // While the gradient stays the same, each step moves a weight by the learning rate.
  Trainer trainer = threshold_model();
  for (int step = 0; step < 3; ++step) trainer.step(batch_of({0}, {1}));
  const Tensor bias = trainer.parameter("0.bias");
  EXPECT_NEAR(bias.values<float>()[1], 3e-3, 1e-6);
}

TEST(Trainer, TheLossIsAMeanOverExamplesAndNotOverBatches) {
  Trainer trainer(Mlp({4}), schema_of({2}, 2));
  double sum = 0;
  for (const std::size_t size : {30, 2}) {
    sum += size * trainer.evaluate(exclusive_or(size, size)).loss;
    trainer.step(exclusive_or(size, size));
  }
  EXPECT_NEAR(*trainer.take_loss(), sum / 32, 1e-12);
  EXPECT_EQ(trainer.take_loss(), std::nullopt);
}

TEST(Trainer, MeasuresLossAccuracyAndAreaUnderTheCurve) {
  const Evaluation result =
      threshold_model().evaluate(batch_of({-2, 1, -1, 1, 3}, {0, 0, 1, 1, 1}));
  double loss = 0;
  for (const double wrong_by : {-2, 1, 1, -1, -3}) loss += std::log1p(std::exp(wrong_by)) / 5;
  EXPECT_NEAR(result.loss, loss, 1e-7);
  EXPECT_EQ(result.examples, 5U);
  EXPECT_DOUBLE_EQ(*result.accuracy, 0.6);
  EXPECT_DOUBLE_EQ(*result.auc,
                   4.5 / 6);  // Of six pairs, one is a tie and one the wrong way round.
}

TEST(Trainer, TheAreaUnderTheCurveNeedsExactlyTwoClassesAndBothPresent) {
  EXPECT_EQ(threshold_model().evaluate(batch_of({1, 2}, {1, 1})).auc, std::nullopt);
  Trainer three(LinearModel(), schema_of({1}, 3));
  EXPECT_EQ(three.evaluate(batch_of({1, 2}, {0, 1})).auc, std::nullopt);
}

TEST(Trainer, ParametersHavePyTorchsNamesShapesAndInitialSpread) {
  const Trainer trainer(Mlp({50}), schema_of({4, 5, 5}, 3));
  EXPECT_THAT(trainer.parameter_names(), ElementsAre("0.weight", "0.bias", "2.weight", "2.bias"));
  EXPECT_EQ(trainer.parameter("2.weight").shape(), (Shape{3, 50}));
  EXPECT_EQ(trainer.parameter("2.bias").shape(), (Shape{3}));
  for (const auto& [name, slack] : {std::pair{"0.weight", 0.001}, {"0.bias", 0.02}}) {
    const Tensor values = trainer.parameter(name);
    const auto [least, most] = std::ranges::minmax(values.values<float>());
    EXPECT_NEAR(least, -0.1 + slack / 2, slack / 2) << name;
    EXPECT_NEAR(most, 0.1 - slack / 2, slack / 2) << name;
  }
}

TEST(Trainer, TakesImagesAsFlatAndTargetsInAColumn) {
  Schema schema = schema_of({2, 3}, 2);
  schema.sources[1].shape = {1};
  const Batch flat = random_batch(4, 6, 2, 1);
  const Batch shaped({{"features", flat["features"].reshape({4, 2, 3})},
                      {"targets", flat["targets"].reshape({4, 1})}});
  EXPECT_EQ(Trainer(LinearModel(), schema).evaluate(shaped).loss,
            Trainer(LinearModel(), schema_of({6}, 2)).evaluate(flat).loss);
}

TEST(Trainer, AnEmptyBatchTakesNoStepAndCannotBeEvaluated) {
  const Batch empty(
      {{"features", Tensor(DType::float32, {0, 1})}, {"targets", Tensor(DType::int64, {0})}});
  Trainer trainer = threshold_model();
  trainer.step(empty);
  EXPECT_EQ(trainer.take_loss(), std::nullopt);
  EXPECT_ERROR(UsageError, "no examples", trainer.evaluate(empty));
}

TEST(Trainer, ALossThatIsNotFiniteStopsBeforeItReachesTheWeights) {
  Trainer trainer(Mlp({8}), schema_of({2}, 2));
  const std::vector<Tensor> before = parameters_of(trainer);
  for (const float bad : {std::nanf(""), std::numeric_limits<float>::infinity()}) {
    const Batch batch = batch_of({0, 1, bad, 1}, {0, 1});
    const std::string message = "the loss is not finite, and example 1 has the value " +
                                std::to_string(bad) + " in 'features'";
    EXPECT_ERROR(DataError, message, trainer.step(batch));
    EXPECT_ERROR(DataError, message, trainer.evaluate(batch));
  }
  EXPECT_TRUE(parameters_of(trainer) == before);
  trainer.step(exclusive_or(4, 1));
  EXPECT_TRUE(std::isfinite(*trainer.take_loss()));
}

TEST(Trainer, ALabelOutsideTheClassesNamesItsExample) {
  struct Animals : detail::Keys {
    std::string key(std::size_t index) const override { return index == 7 ? "fox.jpg" : "dog.jpg"; }
  };
  auto contents = std::make_shared<detail::BatchContents>(detail::BatchContents{
      batch_of({0, 0}, {1, 2}).sources(), 2, std::make_shared<Animals>(), {3, 7}});
  const auto named = detail::Access::make<Batch>(contents);
  EXPECT_ERROR(DataError, "example fox.jpg has the label 2, but the classes are 0 to 1",
               threshold_model().step(named));
  EXPECT_ERROR(DataError, "the label -1", threshold_model().evaluate(batch_of({0}, {-1})));
}

TEST(Trainer, DataThatItCannotLearnFromIsRefusedWithTheRemedy) {
  const auto with = [](std::size_t place, const SourceSpec& source) {
    Schema schema = schema_of({4}, 2);
    schema.sources[place] = source;
    return Trainer(LinearModel(), schema);
  };
  EXPECT_ERROR(UsageError, "add scale_and_shift", with(0, {"features", DType::uint8, {4}}));
  EXPECT_ERROR(UsageError, "add cast(float32)", with(0, {"features", DType::float64, {4}}));
  EXPECT_ERROR(UsageError, "add resize or a crop", with(0, {"features", DType::uint8, {varying}}));
  EXPECT_ERROR(UsageError, "are empty", with(0, {"features", DType::float32, {0}}));
  EXPECT_ERROR(UsageError, "'features'",
               Trainer(LinearModel(), {{{"images"}, {"masks"}, {"targets"}}}));
  EXPECT_ERROR(UsageError, "has no labels", with(1, {"names"}));
  EXPECT_ERROR(UsageError, "one int64 class number", with(1, {"targets", DType::float32}));
  EXPECT_ERROR(UsageError, "one int64 class number", with(1, {"targets", DType::int64, {3}}));
  EXPECT_ERROR(UsageError, "at least two classes", Trainer(LinearModel(), schema_of({4}, 1)));
}

TEST(Trainer, BatchesAndParametersOfTheWrongShapeAreRefused) {
  Trainer trainer = threshold_model();
  EXPECT_ERROR(UsageError, "float32 (1, 2), but the model takes 1 float32",
               trainer.step(batch_of({1, 2}, {0})));
  EXPECT_ERROR(UsageError, "'0.weight' is float32 (2, 1), not float32 (1, 2)",
               trainer.set_parameter("0.weight", Tensor(DType::float32, {1, 2})));
  EXPECT_ERROR(UsageError, "'0.weight'", trainer.parameter("0.weights"));
}

TEST(Task, OtherDataMustHaveTheSameWidthAndClasses) {
  const detail::TrainingRun task(LinearModel(), schema_of({2, 3}, 2), {});
  task.check_same(schema_of({6}, 2));
  EXPECT_ERROR(UsageError, "has 5 features", task.check_same(schema_of({5}, 2)));
  EXPECT_ERROR(UsageError, "has 3 classes", task.check_same(schema_of({6}, 3)));
  Schema renamed = schema_of({6}, 2);
  renamed.classes[1] = "z";
  EXPECT_ERROR(UsageError, "class 1 is 'z' in the data, but 'b'", task.check_same(renamed));
}

TEST(Task, OtherDataMustHaveTheSameTablesAndNumberOfTargets) {
  const detail::TrainingRun task(WideDeep({2}), table_schema(), {});
  Schema refitted = table_schema();
  refitted.sources[2].id_count = 6;
  EXPECT_ERROR(UsageError, "'categories' has 6 ids, but the model's has 7",
               task.check_same(refitted));
  const auto regression = [](std::int64_t targets) {
    return Schema{{{"features"}, {"targets", DType::float32, {targets}}}};
  };
  EXPECT_ERROR(UsageError, "has 3 targets an example",
               detail::TrainingRun(LinearModel(), regression(2), {}).check_same(regression(3)));
}

}  // namespace
}  // namespace headrace
