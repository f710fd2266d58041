// Evaluations and weighted losses on three ranks.

#include <cmath>

#include "tests/support/errors.h"
#include "tests/training/examples.h"

namespace headrace::testing {
namespace {

/// Rank 0 gets none of the examples, rank 1 one, and rank 2 the rest.
Batch uneven_share(const Ranks& ranks, std::int64_t first, std::int64_t end) {
  if (ranks.rank() == 2) return table_batch(first + 1, end);
  return table_batch(first, ranks.rank() == 0 ? first : first + 1);
}

TEST(RanksMetrics, OfClassesAreThoseOfOneProcess) {
  const Ranks ranks = Ranks::join();
  Trainer joint(Mlp({4}), table_schema(), {.ranks = ranks});
  const Evaluation result = joint.evaluate(uneven_share(ranks, 0, 40));
  const Evaluation expected = Trainer(Mlp({4}), table_schema()).evaluate(table_batch(0, 40));
  EXPECT_EQ(result.confusion, expected.confusion);
  EXPECT_EQ(result.top_k_accuracy, expected.top_k_accuracy);
  EXPECT_EQ(result.macro_f1, expected.macro_f1);
}

TEST(RanksMetrics, OfARegressionSeeTheVarianceBetweenRanks) {
  const Ranks ranks = Ranks::join();
  const Schema schema{{{"features", DType::float32, {1}}, {"targets", DType::float32, {1}}}};
  Trainer trainer(parse_model("input(features) | bias"), schema, {.ranks = ranks});
  // It predicts 3 for the targets 1 of rank 1, and 4 and 4 of rank 2.
  const std::int64_t rows = ranks.rank();
  const Batch batch({{"features", Tensor(std::vector<float>(rows, 3), {rows, 1})},
                     {"targets", Tensor(std::vector<float>(rows, rows == 1 ? 1 : 4), {rows, 1})}});
  const Evaluation result = trainer.evaluate(batch, {.deviation = 3});
  EXPECT_NEAR(result.rmse.value_or(0), 3 * std::sqrt(2.0), 1e-12);
  EXPECT_NEAR(result.mae.value_or(0), 4, 1e-12);
  EXPECT_NEAR(result.r2.value_or(1), 0, 1e-12);
}

TEST(RanksClassWeights, AreSummedOverTheBatchesOfAllRanks) {
  const Ranks ranks = Ranks::join();
  TrainerOptions options{
      .optimizer = Sgd({0.5}), .label_smoothing = 0.1, .class_weights = {1, 7, 0.5}};
  Trainer alone(Mlp({4}), table_schema(), options);
  options.ranks = ranks;
  Trainer joint(Mlp({4}), table_schema(), options);
  joint.step(uneven_share(ranks, 0, 12));
  alone.step(table_batch(0, 12));
  // In an epoch, rank 0 has no batch at all.
  const auto yield = [&](GeneratorContext& context) {
    if (ranks.rank() > 0) context.yield_many(uneven_share(ranks, 12, 20));
  };
  Loader loader(DataStream(Generator(table_schema(), yield), SequentialScheme{8}));
  alone.take_loss();
  alone.step(table_batch(12, 20));
  EXPECT_NEAR(joint.train_epoch(loader).loss, alone.take_loss().value_or(0), 1e-6);
  for (const std::string& name : alone.parameter_names()) {
    EXPECT_THAT(floats_of(joint.parameter(name)),
                ::testing::Pointwise(::testing::FloatNear(2e-6), floats_of(alone.parameter(name))));
  }
}

TEST(RanksClassWeights, AndSmoothingMustBeTheSameOnAllRanks) {
  const Ranks ranks = Ranks::join();
  for (TrainerOptions options : {TrainerOptions{.label_smoothing = 0.1 * ranks.rank()},
                                 TrainerOptions{.class_weights = {1, 1, 1.0 + ranks.rank()}}}) {
    options.ranks = ranks;
    Trainer trainer(LinearModel(), table_schema(), options);
    EXPECT_ERROR(UsageError, "the ranks differ", trainer.step(uneven_share(ranks, 0, 4)));
  }
}

}  // namespace
}  // namespace headrace::testing
