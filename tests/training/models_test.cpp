#include <algorithm>

#include "tests/support/errors.h"
#include "tests/training/examples.h"

namespace headrace {
namespace {

using namespace testing;

/// The weights' names and shapes, for a table with only some of its sources.
std::string weights_of(std::string_view model, const std::vector<std::string>& sources) {
  Schema schema = table_schema();
  std::erase_if(schema.sources, [&](const SourceSpec& source) {
    return source.name != "targets" && std::ranges::count(sources, source.name) == 0;
  });
  Trainer trainer(parse_model(model), schema);
  trainer.step(table_batch(0, 5));
  std::string text;
  for (const ParameterDescription& each : trainer.describe()) {
    if (each.name.ends_with("0.bias") || each.name.ends_with("2.bias")) continue;
    const std::string line = to_string(each);
    text += (text.empty() ? "" : " ") + line.substr(0, line.find(':'));
  }
  return text;
}

TEST(ReadyMadeModels, LinearSumsTheBagOrElseTheCategories) {
  EXPECT_EQ(weights_of("linear", {"features", "categories", "wide"}),
            "0.weight (3, 3) wide.weight (11, 3)");
  EXPECT_EQ(weights_of("linear", {"categories"}), "wide.weight (7, 3) wide.bias (3)");
}

TEST(ReadyMadeModels, AnMlpEmbedsTheCategoriesAndTheBagOnlyIfThereIsNothingElse) {
  EXPECT_EQ(weights_of("mlp(5)", {"features", "categories", "wide"}),
            "embedding.weight (7, 8) 0.weight (5, 19) 2.weight (3, 5)");
  EXPECT_EQ(weights_of("mlp(5)", {"wide"}),
            "embedding.weight (11, 5) 0.weight (5, 5) 2.weight (3, 5)");
  EXPECT_EQ(weights_of("mlp(5, embedding_width=2, dropout=0.5)", {"categories"}),
            "embedding.weight (7, 2) 0.weight (5, 4) 3.weight (3, 5) 3.bias (3)");
}

TEST(ReadyMadeModels, WideAndDeepHasBothPartsWhateverTheSources) {
  EXPECT_EQ(weights_of("wide_deep(5)", {"features", "categories", "wide"}),
            "wide.weight (11, 3) deep.embedding.weight (7, 8) deep.0.weight (5, 19) deep.2.weight "
            "(3, 5)");
  EXPECT_THAT(weights_of("wide_deep(5)", {"categories"}),
              HasSubstr("wide.weight (7, 3) deep.embedding"));
  EXPECT_EQ(weights_of("wide_deep(5)", {"features"}),
            "wide.weight (3, 3) deep.0.weight (5, 3) deep.2.weight (3, 5)");
}

TEST(ReadyMadeModels, TheWidePartMultipliesEachIdByItsWeight) {
  Schema schema = table_schema(2);
  schema.sources.erase(schema.sources.begin());
  Trainer trainer(LinearModel(), schema, {.loss = Loss::mean});
  trainer.set_parameter("wide.weight", Tensor(std::vector<float>(11, 2), {11, 1}));
  const Batch one_id = table_batch(1, 2);
  EXPECT_EQ(floats_of(trainer.predict(one_id))[0],
            2 * floats_of(one_id.ragged("wide_weights").values())[0]);
}

TEST(ReadyMadeModels, WideAndDeepLearnsAndALargerL1LeavesMoreExactZeros) {
  const auto zeros_with = [](double l1) {
    Trainer trainer(WideDeep({8}), table_schema(2),
                    {.optimizer = Adam({0.02}), .groups = {{"wide", Ftrl({.l1 = l1})}}});
    for (int step = 0; step < 40; ++step) trainer.step(table_batch(16 * step, 16 * step + 16, 2));
    EXPECT_EQ(trainer.evaluate(table_batch(1000, 1100, 2)).auc, 1);
    return std::ranges::count(floats_of(trainer.parameter("wide.weight")), 0);
  };
  EXPECT_EQ(zeros_with(0), 0);
  EXPECT_GT(zeros_with(0.1), 0);
  EXPECT_GT(zeros_with(1), zeros_with(0.1));
}

}  // namespace
}  // namespace headrace
