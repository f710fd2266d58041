#include <algorithm>
#include <cmath>

#include "tests/support/errors.h"
#include "tests/support/instruction_sets.h"
#include "tests/training/examples.h"

namespace headrace {
namespace {

using namespace testing;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

/// Each layer, both fused and apart, and read once and several times.
Model tangle() {
  using namespace layers;
  const Layer features = input("features");
  const Layer ids = embedding("categories", {.width = 2, .initial_deviation = 0.5});
  const Layer bag = embedding("wide", {.width = 4,
                                       .pooling = Pooling::mean,
                                       .weights = "wide_weights",
                                       .sparse = false,
                                       .initial_deviation = 0.5});
  const Layer trunk = dense(concat({features, tanh(ids), sigmoid(features), ids}), {4});
  const Layer shared = gelu(add({trunk, bag, trunk}));
  const Layer left = sigmoid(dense(shared, {.width = 3, .bias = false}));
  const Layer right = gelu(dense(tanh(dense(shared, {5})), {2}));
  return Model(add({dense(left), dense(right), bias(bias(tanh(dense(gelu(trunk))))), features}));
}

/// The loss is good to a few times 1e-8, and so its slope over `reach` to 1e-5 or so. No ReLU's
/// kink may lie within reach.
void expect_finite_differences(const Model& model, const Schema& schema, const Batch& batch,
                               double reach) {
  TrainerOptions options{.optimizer = Sgd({1})};
  if (to_string(model).starts_with("wide_deep")) options.groups.push_back({"wide", Sgd({1})});
  Trainer stepped(model, schema, options);
  Trainer probed(model, schema);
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
      const double slope = (loss_at(reach) - loss_at(-reach)) / (2 * reach);
      const double gradient = before.values<float>()[place] - after.values<float>()[place];
      EXPECT_NEAR(gradient, slope, 3e-5) << to_string(model) << ", " << name << ", " << place;
    }
    probed.set_parameter(name, before);
  }
}

TEST(Layers, StepAlongGradientsThatEqualFiniteDifferences) {
  for (const char* model : {"linear", "mlp(7, 5)"}) {
    expect_finite_differences(parse_model(model), schema_of({6}, 3), random_batch(9, 6, 3, 1),
                              1e-3);
  }
  for (const Model& model :
       {tangle(), parse_model("linear"), parse_model("wide_deep(4, embedding_width=2)")}) {
    expect_finite_differences(model, table_schema(), table_batch(0, 9), 3e-3);
  }
}

TEST(Layers, AGraphsTextGivesTheSameNetwork) {
  Trainer built(tangle(), table_schema());
  Trainer parsed(parse_model(to_string(tangle())), table_schema());
  EXPECT_EQ(parsed.parameter_names(), built.parameter_names());
  EXPECT_EQ(parsed.predict(table_batch(0, 9)), built.predict(table_batch(0, 9)));
}

TEST(Layers, TwoEmbeddingsLearnAtTheirOwnRatesFromTheMeanOfADenseLayer) {
  const Layer x = layers::embedding("x", {.width = 2, .rows = 10, .name = "slow"});
  const Layer y = layers::embedding("y", {.width = 2, .rows = 10});
  const Model model(layers::dense(layers::concat({x, y}), {.width = 1, .bias = false}));
  Trainer trainer(model, {{{"x", DType::int64, {1}}, {"y", DType::int64, {1}}}},
                  {.optimizer = Sgd({0.5}),
                   .loss = Loss::mean,
                   .groups = {{.name = "slow", .learning_rate_multiplier = 0.9}}});
  ASSERT_THAT(trainer.parameter_names(),
              ElementsAre("slow.weight", "embedding2.weight", "0.weight"));
  std::vector<float> slow = floats_of(trainer.parameter("slow.weight"));
  std::vector<float> usual = floats_of(trainer.parameter("embedding2.weight"));
  const std::vector<float> weight = floats_of(trainer.parameter("0.weight"));
  trainer.step(Batch({{"x", Tensor(Labels{3, 3}, {2, 1})}, {"y", Tensor(Labels{0, 9}, {2, 1})}}));
  for (const int column : {0, 1}) {
    slow[6 + column] -= 0.45 * weight[column];
    for (const int row : {0, 9}) usual[2 * row + column] -= 0.25 * weight[2 + column];
  }
  EXPECT_THAT(floats_of(trainer.parameter("slow.weight")), Pointwise(FloatNear(3e-7), slow));
  EXPECT_THAT(floats_of(trainer.parameter("embedding2.weight")), Pointwise(FloatNear(3e-7), usual));
}

/// Bags of the ids 0 to 2, in a table whose row N is N + 1 times (1, 2, ... `width`).
Trainer counting_table(EmbeddingOptions options, const Shape& ids,
                       const Optimizer& optimizer = Sgd()) {
  options.rows = 3;
  Trainer trainer(Model(layers::embedding("ids", options)),
                  {{{"ids", DType::int64, ids}, {"weights", DType::float32, ids}}},
                  {.optimizer = optimizer, .loss = Loss::mean});
  std::vector<float> table;
  for (int row = 1; row <= 3; ++row) {
    for (int column = 1; column <= options.width; ++column) table.push_back(row * column);
  }
  trainer.set_parameter("embedding.weight", Tensor(table, {3, options.width}));
  return trainer;
}

Batch bags_of(const Labels& ids, const Labels& lengths, const Labels& weight_lengths) {
  const auto ragged = [&](auto values, const Labels& rows) {
    return RaggedTensor(Tensor(std::move(values), {std::ssize(ids)}),
                        Tensor(rows, {std::ssize(rows), 1}));
  };
  return Batch({{"ids", ragged(ids, lengths)},
                {"weights", ragged(std::vector<float>(ids.size(), 10), weight_lengths)}});
}

TEST(Embeddings, ConcatenateSumOrAverageTheirWeightedRows) {
  const Batch pairs({{"ids", Tensor(Labels{2, 0}, {1, 2})},
                     {"weights", Tensor(std::vector<float>{1, -1}, {1, 2})}});
  EXPECT_THAT(floats_of(counting_table({.width = 2, .weights = "weights"}, {2}).predict(pairs)),
              ElementsAre(3, 6, -1, -2));
  const Batch bags = bags_of({2, 2, 0, 1, 1}, {4, 0, 1}, {4, 0, 1});
  const auto pooled = [&](const EmbeddingOptions& options) {
    return floats_of(counting_table(options, {varying}).predict(bags));
  };
  EXPECT_THAT(pooled({.width = 2, .pooling = Pooling::sum}), ElementsAre(9, 18, 0, 0, 2, 4));
  EXPECT_THAT(pooled({.width = 1, .pooling = Pooling::mean, .weights = "weights"}),
              ElementsAre(22.5, 0, 20));
}

TEST(Embeddings, RowsOfHundredsOfValuesAreReadAndUpdatedWhole) {
  Trainer trainer = counting_table({.width = 300}, {2}, Sgd({600}));
  const Batch pair({{"ids", Tensor(Labels{2, 0}, {1, 2})}});
  trainer.step(pair);
  const std::vector<float> values = floats_of(trainer.predict(pair));
  for (int column = 0; column < 300; ++column) {
    ASSERT_NEAR(values[column], 3 * (column + 1) - 1, 1e-4);
    ASSERT_NEAR(values[300 + column], column, 1e-4);
  }
}

TEST(Embeddings, OnlyADenseGradientDecaysRowsThatWereNotLookedUp) {
  const auto after_a_step = [](bool sparse, const Batch& batch) {
    Trainer trainer = counting_table({.width = 1, .pooling = Pooling::sum, .sparse = sparse},
                                     {varying}, Sgd({.learning_rate = 1, .weight_decay = 0.5}));
    trainer.step(batch);
    return floats_of(trainer.parameter("embedding.weight"));
  };
  EXPECT_THAT(after_a_step(true, bags_of({1, 1}, {2}, {2})), ElementsAre(1, -1, 3));
  EXPECT_THAT(after_a_step(false, bags_of({1, 1}, {2}, {2})), ElementsAre(0.5, -1, 1.5));
  EXPECT_THAT(after_a_step(true, bags_of({}, {0}, {0})), ElementsAre(1, 2, 3));
  EXPECT_THAT(after_a_step(false, bags_of({}, {0}, {0})), ElementsAre(0.5, 1, 1.5));
}

TEST(Embeddings, StartNormalWithTheDeviationAskedFor) {
  const Model model(layers::embedding("ids", {.width = 4, .rows = 1000, .initial_deviation = 3}));
  const Trainer trainer(model, {{{"ids", DType::int64}}}, {.loss = Loss::mean});
  const std::vector<float> values = floats_of(trainer.parameter("embedding.weight"));
  EXPECT_NEAR(std::ranges::count_if(values, [](float x) { return x > 3; }), 635, 80);
  EXPECT_NEAR(std::ranges::count_if(values, [](float x) { return x < -6; }), 91, 35);
}

TEST(Embeddings, AnIdOutsideTheTableNamesItsExample) {
  Trainer trainer =
      counting_table({.width = 1, .pooling = Pooling::sum, .weights = "weights"}, {varying});
  EXPECT_ERROR(DataError, "example 2 has the id 3 in 'ids', but the table's rows are 0 to 2",
               trainer.step(bags_of({2, 3}, {1, 0, 1}, {1, 0, 1})));
  EXPECT_ERROR(DataError, "each id needs one weight",
               trainer.step(bags_of({0, 0}, {1, 1}, {2, 0})));
  for (const std::int64_t id : {std::int64_t{-1}, INT64_MIN, INT64_MAX}) {
    const Batch pairs({{"ids", Tensor(Labels{0, 0, 0, id}, {2, 2})}});
    EXPECT_ERROR(DataError, "example 1 has the id", counting_table({1}, {2}).predict(pairs));
  }
  EXPECT_ERROR(UsageError, "are float32, but the model takes int64",
               trainer.step(Batch({{"ids", Tensor(DType::float32, {1, 1})}})));
}

TEST(Layers, ThoseThatDoNotFitTheDataOrOneAnotherAreRefused) {
  const auto with = [](std::string_view model) { Trainer(parse_model(model), table_schema()); };
  EXPECT_ERROR(UsageError, "needs int64 ids", with("embedding(features)"));
  EXPECT_ERROR(UsageError, "has no id_count", with("embedding(targets)"));
  EXPECT_ERROR(UsageError, "has 7 ids, but its embedding has 6",
               with("embedding(categories, rows=6)"));
  EXPECT_ERROR(UsageError, "need the pooling sum or mean", with("embedding(wide)"));
  EXPECT_ERROR(UsageError, "in the shape of the ids",
               with("embedding(categories, weights=features)"));
  EXPECT_ERROR(UsageError, "has 2 outputs, but its loss needs 3",
               with("input(features) | dense(2)"));
  EXPECT_ERROR(UsageError, "its terms have 3 and 2",
               with("input(features) | keep(a) | dense(2) | keep(b) | add([a, b])"));
  EXPECT_ERROR(UsageError, "two parameters are called '1.weight'",
               with("input(features) | dense(name='1') | dense"));
}

/// What one step does to a bias whose gradient passes through a dropout: it shows the mask.
std::vector<float> mask_of_step(Trainer& trainer) {
  trainer.set_parameter("0.bias", Tensor(DType::float32, {4096}));
  trainer.step(Batch({{"features", Tensor(std::vector<float>(4096, 1), {1, 4096})}}));
  return floats_of(trainer.parameter("0.bias"));
}

Trainer dropping(std::uint64_t seed) {
  return {parse_model("input(features) | bias | dropout(0.75)"),
          {{{"features", DType::float32, {4096}}}},
          {.optimizer = Sgd({4096}), .seed = seed, .loss = Loss::mean}};
}

TEST(Dropout, ZeroesItsShareAndScalesTheRestAlikeInBothDirections) {
  Trainer trainer = dropping(1);
  const std::vector<float> mask = mask_of_step(trainer);
  const auto kept = std::ranges::count(mask, -4);
  EXPECT_EQ(kept + std::ranges::count(mask, 0), 4096);
  EXPECT_NEAR(kept, 1024, 110);
  EXPECT_DOUBLE_EQ(*trainer.take_loss(), 4.0 * kept / 4096);
  EXPECT_NE(mask_of_step(trainer), mask);
  Trainer reseeded = dropping(2);
  EXPECT_NE(mask_of_step(reseeded), mask);
  on_each_instruction_set([&] {
    Trainer again = dropping(1);
    EXPECT_EQ(mask_of_step(again), mask);
  });
}

TEST(Dropout, DrawsForEachExampleAndOnlyInTraining) {
  const Batch ones({{"features", Tensor(std::vector<float>(4 * 4096, 1), {4, 4096})}});
  Trainer trainer = dropping(1);
  EXPECT_EQ(trainer.predict(ones), ones["features"]);
  EXPECT_EQ(trainer.evaluate(ones).loss, 1);
  trainer.step(ones);
  // A value is dropped from all four examples with the chance 0.75^4.
  EXPECT_NEAR(std::ranges::count(floats_of(trainer.parameter("0.bias")), 0), 1296, 120);
}

}  // namespace
}  // namespace headrace
