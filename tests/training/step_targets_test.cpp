// tests/python/test_weighted_losses.py compares the same options with PyTorch.

#include <cmath>

#include "tests/support/errors.h"
#include "tests/training/examples.h"

namespace headrace {
namespace {

using namespace testing;
using ::testing::FloatNear;
using ::testing::Pointwise;

Trainer bias_trainer(const Schema& schema, TrainerOptions options) {
  options.optimizer = Sgd({1});
  return {parse_model("input(features) | bias"), schema, options};
}

/// The classes' probabilities are 1/4 and 3/4 for the first example, and even for the second.
Batch weighted_pair() {
  return batch_of({0, std::log(3.0F), 0, 0}, {1, 0});
}

TEST(ClassWeights, AndSmoothingShapeTheStepButNotTheEvaluation) {
  Trainer trainer =
      bias_trainer(schema_of({2}, 2), {.label_smoothing = 0.2, .class_weights = {1, 3}});
  EXPECT_NEAR(trainer.evaluate(weighted_pair()).loss, -std::log(0.75 * 0.5) / 2, 1e-7);
  trainer.step(weighted_pair());
  // The targets become (0.1, 2.7) and (0.9, 0.3), and the examples' classes weigh 4 together.
  const double sum = 0.1 * std::log(0.25) + 2.7 * std::log(0.75) + 1.2 * std::log(0.5);
  EXPECT_NEAR(*trainer.take_loss(), -sum / 4, 1e-7);
  EXPECT_THAT(floats_of(trainer.parameter("0.bias")), Pointwise(FloatNear(1e-7), {-0.075, 0.075}));
}

TEST(ClassWeights, LeaveAnExampleInItsOwnClass) {
  // After smoothing and weighting, the first example's target is mostly of the other class.
  Trainer trainer =
      bias_trainer(schema_of({2}, 2), {.label_smoothing = 0.5, .class_weights = {100, 1}});
  EXPECT_EQ(trainer.evaluate(weighted_pair()).accuracy, 1);
}

TEST(ClassWeights, OfZeroForAWholeBatchGiveNoLossAndNoGradient) {
  Trainer trainer = bias_trainer(schema_of({2}, 2), {.class_weights = {0, 1}});
  trainer.step(batch_of({0, 1}, {0}));
  EXPECT_EQ(trainer.take_loss(), 0);
  EXPECT_EQ(floats_of(trainer.parameter("0.bias")), (std::vector<float>{0, 0}));
}

TEST(ClassWeights, AreSummedOverTheWholeBatchInStages) {
  TrainerOptions options{
      .optimizer = Sgd({0.5}), .label_smoothing = 0.1, .class_weights = {1, 9, 0.5}};
  Trainer single(Mlp({5, 4}), table_schema(), options);
  options.stages = {.devices = {"cpu:0", "cpu:1"}, .microbatches = 5};
  Trainer staged(Mlp({5, 4}), table_schema(), options);
  for (const std::int64_t end : {23, 3}) {
    single.step(table_batch(0, end));
    staged.step(table_batch(0, end));
  }
  EXPECT_NEAR(*staged.take_loss(), *single.take_loss(), 2e-6);
  for (const std::string& name : single.parameter_names()) {
    EXPECT_THAT(floats_of(staged.parameter(name)),
                Pointwise(FloatNear(2e-6), floats_of(single.parameter(name))));
  }
}

TEST(ClassWeights, AndSmoothingThatDoNotSuitTheTaskAreRefused) {
  const Schema classes = schema_of({2}, 2);
  for (const double smoothing : {-0.1, 1.5, std::nan("")}) {
    EXPECT_ERROR(UsageError, "label smoothing must be from 0 to 1",
                 bias_trainer(classes, {.label_smoothing = smoothing}));
  }
  for (const double weight : {-1.0, HUGE_VAL, std::nan("")}) {
    EXPECT_ERROR(UsageError, "the weight of the class 'b' must be finite and 0 or more",
                 bias_trainer(classes, {.class_weights = {1, weight}}));
  }
  EXPECT_ERROR(UsageError, "each of the 2 classes, got 3",
               bias_trainer(classes, {.class_weights = {1, 2, 3}}));
  EXPECT_ERROR(UsageError, "all class weights are 0",
               bias_trainer(classes, {.class_weights = {0, 0}}));

  const Schema values{{{"features", DType::float32, {2}}, {"targets", DType::float32, {2}}}};
  EXPECT_ERROR(UsageError, "label smoothing is for cross_entropy and binary_cross_entropy, but",
               bias_trainer(values, {.label_smoothing = 0.1}));
  EXPECT_ERROR(UsageError, "but the loss is mae",
               bias_trainer(values, {.loss = Loss::mae, .class_weights = {1, 2}}));
  EXPECT_ERROR(UsageError, "these targets are tags or probabilities",
               bias_trainer(values, {.loss = Loss::binary_cross_entropy, .class_weights = {1, 2}}));
}

}  // namespace
}  // namespace headrace
