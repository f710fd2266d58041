#include <cmath>
#include <limits>

#include "headrace/train.h"
#include "src/core/access.h"
#include "src/core/batch_contents.h"
#include "tests/support/errors.h"
#include "tests/training/noise.h"
#include "training/cpu/cpu_backend.h"
#include "training/training_run.h"

namespace headrace {
namespace {

using ::testing::ElementsAre;
using testing::noise;
using Labels = std::vector<std::int64_t>;

Schema schema_of(Shape features, int classes) {
  Schema schema{{{"features", DType::float32, std::move(features)}, {"targets", DType::int64}}};
  for (int label = 0; label < classes; ++label) schema.classes.emplace_back(1, 'a' + label);
  return schema;
}

Batch batch_of(const std::vector<float>& features, const Labels& labels) {
  const std::int64_t rows = std::ssize(labels);
  return Batch({{"features", Tensor(features, {rows, std::ssize(features) / rows})},
                {"targets", Tensor(labels, {rows})}});
}

Batch random_batch(std::size_t examples, std::size_t width, int classes, std::uint64_t seed) {
  Random random(seed, "labels", {});
  Labels labels(examples);
  for (std::int64_t& label : labels) label = random.integer(0, classes - 1);
  return batch_of(noise(examples * width, seed), labels);
}

/// Points in a square, labelled by whether their coordinates have the same sign.
Batch exclusive_or(std::size_t examples, std::uint64_t seed) {
  const std::vector<float> points = noise(2 * examples, seed);
  Labels labels(examples);
  for (std::size_t row = 0; row < examples; ++row) {
    labels[row] = points[2 * row] * points[2 * row + 1] > 0 ? 1 : 0;
  }
  return batch_of(points, labels);
}

std::vector<Tensor> parameters_of(const Trainer& trainer) {
  std::vector<Tensor> parameters;
  for (const auto& name : trainer.parameter_names()) parameters.push_back(trainer.parameter(name));
  return parameters;
}

/// A model of one feature `x` whose logits are 0 and `x`.
Trainer threshold_model() {
  Trainer trainer(LinearModel(), schema_of({1}, 2));
  trainer.set_parameter("0.weight", Tensor(std::vector<float>{0, 1}, {2, 1}));
  trainer.set_parameter("0.bias", Tensor(DType::float32, {2}));
  return trainer;
}

TEST(Trainer, StepsAlongGradientsThatEqualFiniteDifferences) {
  for (const char* model : {"linear", "mlp(7, 5)"}) {
    const Batch batch = random_batch(9, 6, 3, 1);
    Trainer stepped(parse_model(model), schema_of({6}, 3), {.optimizer = Sgd({1})});
    Trainer probed(parse_model(model), schema_of({6}, 3));
    stepped.step(batch);
    for (const std::string& name : probed.parameter_names()) {
      const Tensor before = probed.parameter(name);
      const Tensor after = stepped.parameter(name);
      for (std::size_t place = 0; place < before.size(); ++place) {
        const auto loss_at = [&](float offset) {
          Tensor moved = before.clone();
          moved.values<float>()[place] += offset;
          probed.set_parameter(name, moved);
          return probed.evaluate(batch).loss;
        };
        // The loss is good to about 1e-8, so the slope is good to 1e-5; no ReLU's kink is this
        // near.
        const double slope = (loss_at(1e-3) - loss_at(-1e-3)) / 2e-3;
        const double gradient = before.values<float>()[place] - after.values<float>()[place];
        EXPECT_NEAR(gradient, slope, 3e-5) << model << ", " << name << ", " << place;
      }
      probed.set_parameter(name, before);
    }
  }
}

TEST(Network, StoresTheGradientsThatAStepFollows) {
  const Model model = Mlp({7, 5});
  const Batch batch = random_batch(9, 6, 3, 1);
  Trainer stepped(model, schema_of({6}, 3), {.optimizer = Sgd({1})});
  stepped.step(batch);
  const auto backend = detail::make_cpu_backend(1);
  detail::Network network(*detail::Access::impl(model), *backend, {.inputs = 6, .outputs = 3});
  network.forward(backend->load(detail::LearningTask(schema_of({6}, 3)).read(batch)));
  network.store_gradients();
  for (const detail::Parameter& parameter : network.parameters()) {
    const Tensor after = stepped.parameter(parameter.name);
    for (std::size_t place = 0; place < after.size(); ++place) {
      EXPECT_NEAR(parameter.weights.get()[place] - parameter.gradient.get()[place],
                  after.values<float>()[place], 1e-7);
    }
  }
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
    EXPECT_ERROR(Error, "the loss is not finite", trainer.step(batch_of({0, 1, bad, 1}, {0, 1})));
    EXPECT_ERROR(Error, "the loss is not finite", trainer.evaluate(batch_of({bad, 1}, {0})));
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
  const detail::LearningTask task(schema_of({2, 3}, 2));
  task.check_same(schema_of({6}, 2));
  EXPECT_ERROR(UsageError, "has 5 features", task.check_same(schema_of({5}, 2)));
  EXPECT_ERROR(UsageError, "has 3 classes", task.check_same(schema_of({6}, 3)));
  Schema renamed = schema_of({6}, 2);
  renamed.classes[1] = "z";
  EXPECT_ERROR(UsageError, "class 1 is 'z' in the data, but 'b'", task.check_same(renamed));
}

TEST(ModelText, ReadsBackWhatItPrints) {
  EXPECT_EQ(to_string(Mlp({512, 256})), "mlp(512, 256)");
  for (const char* text : {"linear", "mlp(3)", "mlp(512, 256, 1)"}) {
    EXPECT_EQ(to_string(parse_model(text)), text);
  }
}

TEST(ModelText, MistakesAreExplained) {
  EXPECT_ERROR(UsageError, "'mlp'", parse_model("mpl(3)"));
  EXPECT_ERROR(UsageError, "mlp needs 'width'", parse_model("mlp"));
  EXPECT_ERROR(UsageError, "at least 1, not 0", parse_model("mlp(4, 0)"));
  EXPECT_ERROR(UsageError, "a whole number", parse_model("mlp(4, 2.5)"));
  EXPECT_ERROR(UsageError, "too many arguments", parse_model("linear(4)"));
  EXPECT_ERROR(UsageError, "needs a hidden width", Mlp(std::vector<int>{}));
}

TEST(OptimizerText, ReadsBackWhatItPrints) {
  EXPECT_EQ(to_string(parse_optimizer("adam")), "adam(lr=0.001)");
  EXPECT_EQ(to_string(parse_optimizer("sgd(0.1, 0.9)")), to_string(Sgd({0.1, 0.9})));
  for (const char* text : {"sgd(lr=0.5, momentum=0.9, weight_decay=0.01, nesterov=true)",
                           "adam(lr=0.01, beta1=0.8, beta2=0.9, eps=1e-06, weight_decay=0.1)"}) {
    EXPECT_EQ(to_string(parse_optimizer(text)), text);
  }
}

TEST(OptimizerText, MistakesAreExplained) {
  EXPECT_ERROR(UsageError, "'adam'", parse_optimizer("adan"));
  EXPECT_ERROR(UsageError, "'momentum'", parse_optimizer("sgd(momentun=0.9)"));
  EXPECT_ERROR(UsageError, "learning rate must be at least 0", parse_optimizer("sgd(-1)"));
  EXPECT_ERROR(UsageError, "fit a float32", parse_optimizer("adam(lr=1e99)"));
  EXPECT_ERROR(UsageError, "nesterov needs a momentum", parse_optimizer("sgd(nesterov=true)"));
  EXPECT_ERROR(UsageError, "beta2 must be at least 0 and less than 1", Adam({.beta2 = 1}));
  EXPECT_ERROR(UsageError, "eps must be above 0", Adam({.epsilon = 0}));
  EXPECT_ERROR(UsageError, "not nan", Sgd({.weight_decay = std::nan("")}));
}

}  // namespace
}  // namespace headrace
