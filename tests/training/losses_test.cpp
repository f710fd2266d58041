#include <cmath>

#include "tests/support/errors.h"
#include "tests/training/examples.h"

namespace headrace {
namespace {

using namespace testing;
using ::testing::FloatNear;
using ::testing::Pointwise;
using Floats = std::vector<float>;

/// One step of a model whose outputs are its features plus a bias, on two examples.
struct LossProbe {
  LossProbe(std::optional<Loss> loss, const Floats& outputs, const Tensor& targets, int classes) {
    const std::int64_t width = std::ssize(outputs) / 2;
    Schema schema = schema_of({width}, classes);
    schema.sources[1] = {"targets", targets.dtype(), targets[0].shape()};
    Trainer trainer(parse_model("input(features) | bias"), schema,
                    {.optimizer = Sgd({1}), .loss = loss});
    const Source features{"features", Tensor(outputs, {2, width})};
    const Batch batch({features, {"targets", targets}});
    chosen = trainer.loss();
    predictions = trainer.predict(Batch({features}));
    result = trainer.evaluate(batch);
    trainer.step(batch);
    for (const float bias : floats_of(trainer.parameter("0.bias"))) gradient.push_back(-bias);
  }

  void expect(double loss, const Floats& by_bias, const Floats& predicted) const {
    EXPECT_NEAR(result.loss, loss, 2e-7 * std::max(loss, 1.0));
    EXPECT_THAT(gradient, Pointwise(FloatNear(2e-7), by_bias));
    EXPECT_THAT(floats_of(predictions), Pointwise(FloatNear(2e-7), predicted));
    EXPECT_EQ(predictions.shape(), (Shape{2, std::ssize(predicted) / 2}));
  }

  Loss chosen;
  Tensor predictions;
  Evaluation result;
  Floats gradient;
};

constexpr float log3 = 1.098612289F;

TEST(Losses, ClassesGetCrossEntropyAgainstNumbersOrShares) {
  const LossProbe hard({}, {0, log3, 0, 0}, Tensor(Labels{1, 0}, {2}), 2);
  EXPECT_EQ(hard.chosen, Loss::cross_entropy);
  hard.expect(-std::log(0.75 * 0.5) / 2, {-0.125, 0.125}, {0.25, 0.75, 0.5, 0.5});

  const LossProbe soft({}, {0, log3, log3, 0}, Tensor(Floats{0.25, 0.75, 0.4, 0.6}, {2, 2}), 2);
  soft.expect(-(0.85 * std::log(0.25) + 1.15 * std::log(0.75)) / 2, {0.175, -0.175},
              {0.25, 0.75, 0.75, 0.25});
  EXPECT_EQ(soft.result.accuracy, 0.5);
}

TEST(Losses, BinaryCrossEntropyScoresTwoClassesByOneOutput) {
  const Loss loss = Loss::binary_cross_entropy;
  for (const Tensor& targets : {Tensor(Labels{1, 0}, {2}), Tensor(Floats{0, 1, 1, 0}, {2, 2})}) {
    const LossProbe probe(loss, {1000, log3}, targets, 2);
    probe.expect(-std::log(0.25) / 2, {0.375}, {0, 1, 0.25, 0.75});
    EXPECT_EQ(probe.result.accuracy, 0.5);
    EXPECT_EQ(probe.result.auc, 1);
  }
}

TEST(Losses, BinaryCrossEntropyWithoutClassesTakesEachTargetAlone) {
  const LossProbe probe(Loss::binary_cross_entropy, {log3, 0, -1000, 0},
                        Tensor(Floats{1, 0.5, 1, 0}, {2, 2}), 0);
  probe.expect((1000 - std::log(0.75 * 0.5 * 0.5)) / 4, {-1.25 / 4, 0.5 / 4}, {0.75, 0.5, 0, 0.5});
  EXPECT_EQ(probe.result.accuracy, std::nullopt);
}

TEST(Losses, NumbersGetMseUnlessMaeOrTheMeanIsAskedFor) {
  const Floats outputs = {1, 2, 3, 4};
  const Tensor targets(Floats{0, 2, 1, 7}, {2, 2});
  const LossProbe usual({}, outputs, targets, 0);
  EXPECT_EQ(usual.chosen, Loss::mse);
  usual.expect(3.5, {1.5, -1.5}, outputs);
  EXPECT_EQ(usual.result.accuracy, std::nullopt);
  LossProbe(Loss::mae, outputs, targets, 0).expect(1.5, {0.5, -0.25}, outputs);
  LossProbe(Loss::mean, outputs, targets, 0).expect(2.5, {0.5, 0.5}, outputs);
  LossProbe({}, {1, 2}, Tensor(Floats{0, 0}, {2}), 0).expect(2.5, {3}, {1, 2});
}

TEST(Losses, TargetsThatDoNotSuitThemAreRefused) {
  const Tensor labels(Labels{1, 0}, {2});
  const Floats outputs = {0, 0};
  EXPECT_ERROR(UsageError, "the targets are classes", LossProbe(Loss::mse, outputs, labels, 2));
  EXPECT_ERROR(UsageError, "add cast(float32", LossProbe(Loss::mae, outputs, labels, 0));
  EXPECT_ERROR(UsageError, "a regression needs float32", LossProbe({}, outputs, labels, 0));
  EXPECT_ERROR(UsageError, "for two classes, not 3",
               LossProbe(Loss::binary_cross_entropy, outputs, labels, 3));
  EXPECT_ERROR(DataError, "example 1 has the target 2, which must be from 0 to 1",
               LossProbe(Loss::binary_cross_entropy, outputs, Tensor(Floats{0, 2}, {2}), 0));
  EXPECT_ERROR(DataError, "example 0 has the target nan, which must be finite",
               LossProbe({}, outputs, Tensor(Floats{std::nanf(""), 2}, {2}), 0));
}

TEST(Predictions, OfAnEmptyBatchHaveNoRows) {
  Trainer trainer(LinearModel(), schema_of({1}, 3));
  EXPECT_EQ(trainer.predict(Batch({{"features", Tensor(DType::float32, {0, 1})}})).shape(),
            (Shape{0, 3}));
}

}  // namespace
}  // namespace headrace
