#include <algorithm>
#include <cmath>

#include "tests/support/errors.h"
#include "tests/training/examples.h"

namespace headrace {
namespace {

using namespace testing;
using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// Its outputs are its features, since a bias starts at zero.
Trainer echoing(const Schema& schema, const TrainerOptions& options = {}) {
  return {parse_model("input(features) | bias"), schema, options};
}

/// Of the classes a to d, c is never predicted, and d never occurs either.
Batch worked_batch() {
  const std::vector<float> scores = {3, 2, 1, 0,   // a as a
                                     3, 1, 2, 0,   // a as a
                                     2, 3, 1, 0,   // a as b, with a second
                                     1, 3, 2, 0,   // b as b
                                     3, 3, 1, 0,   // b as a, which wins the tie
                                     3, 2, 1, 0};  // c as a, with c third
  return batch_of(scores, {0, 0, 0, 1, 1, 2});
}

Evaluation worked_evaluation() {
  return echoing(schema_of({4}, 4)).evaluate(worked_batch());
}

Schema regression_schema(std::int64_t width) {
  return {{{"features", DType::float32, {width}}, {"targets", DType::float32, {width}}}};
}

Batch regression_batch(const std::vector<float>& outputs, const std::vector<float>& targets,
                       std::int64_t width = 1) {
  const Shape shape = {std::ssize(outputs) / width, width};
  return Batch({{"features", Tensor(outputs, shape)}, {"targets", Tensor(targets, shape)}});
}

Loader loader_of(const Schema& schema, const Batch& batch, const Pipeline& pipeline = {}) {
  const auto yield = [batch](GeneratorContext& context) { context.yield_many(batch); };
  return Loader(DataStream(Generator(schema, yield), SequentialScheme{3}) | pipeline);
}

TEST(Evaluations, GiveEachClassItsFiguresAndCountEveryConfusion) {
  const Evaluation result = worked_evaluation();
  EXPECT_THAT(result.confusion,
              ElementsAre(FieldsAre(0, 0, 2), FieldsAre(0, 1, 1), FieldsAre(1, 0, 1),
                          FieldsAre(1, 1, 1), FieldsAre(2, 0, 1)));
  EXPECT_THAT(result.classes,
              ElementsAre(FieldsAre("a", 0.5, DoubleEq(2.0 / 3), DoubleEq(4.0 / 7), 3),
                          FieldsAre("b", 0.5, 0.5, 0.5, 2), FieldsAre("c", 0, 0, 0, 1),
                          FieldsAre("d", 0, 0, 0, 0)));
  EXPECT_DOUBLE_EQ(*result.macro_f1, (4.0 / 7 + 0.5) / 3);
  EXPECT_EQ(result.accuracy, 0.5);
  EXPECT_THAT(result.top_k_accuracy, ElementsAre(0.5, DoubleEq(5.0 / 6), 1, 1));
  EXPECT_EQ(result.rmse, std::nullopt);
}

TEST(Evaluations, AreTheSameInBatchesInStagesAndForShares) {
  const std::string expected = to_string(worked_evaluation());
  const Schema schema = schema_of({4}, 4);
  const Batch batch = worked_batch();
  Loader loader = loader_of(schema, batch);
  EXPECT_EQ(to_string(echoing(schema).evaluate(loader)), expected);
  const TrainerOptions staged{.stages = {.devices = {"cpu:0"}, .microbatches = 4}};
  EXPECT_EQ(to_string(echoing(schema, staged).evaluate(batch)), expected);

  const std::span labels = batch["targets"].values<std::int64_t>();
  std::vector<float> shares(24, 0.2F);
  for (std::size_t row = 0; row < 6; ++row) shares[4 * row + labels[row]] = 0.4F;
  const Batch soft({{"features", batch["features"]}, {"targets", Tensor(shares, {6, 4})}});
  EXPECT_EQ(echoing(schema).evaluate(soft).confusion, worked_evaluation().confusion);
}

TEST(Evaluations, TakeOneLogitAboveZeroForTheSecondClass) {
  Trainer trainer = echoing(schema_of({1}, 2), {.loss = Loss::binary_cross_entropy});
  const Evaluation result = trainer.evaluate(batch_of({-1, 0, 0, 2}, {0, 0, 1, 1}));
  EXPECT_THAT(result.confusion,
              ElementsAre(FieldsAre(0, 0, 2), FieldsAre(1, 0, 1), FieldsAre(1, 1, 1)));
  EXPECT_THAT(result.top_k_accuracy, ElementsAre(0.75, 1));
}

TEST(Evaluations, OfARegressionAreInTheUnitsThatThePipelineTookAway) {
  // The model predicts 100, 110, 120 and 160, so its errors are 0, -10, 10 and 30.
  const Schema schema = regression_schema(1);
  Loader loader = loader_of(schema, regression_batch({0, 1, 2, 6}, {100, 120, 110, 130}),
                            StandardizeTargets(TargetScale{100, 10}));
  Trainer trainer = echoing(schema);
  const Batch standardized = regression_batch({0, 1, 2, 6}, {0, 2, 1, 3});
  for (const Evaluation& result :
       {trainer.evaluate(loader), trainer.evaluate(standardized, {100, 10})}) {
    EXPECT_DOUBLE_EQ(result.loss, 2.75);
    EXPECT_DOUBLE_EQ(*result.rmse, std::sqrt(275.0));
    EXPECT_DOUBLE_EQ(*result.mae, 12.5);
    EXPECT_NEAR(*result.r2, 1 - 1100.0 / 500, 1e-12);
    EXPECT_EQ(to_string(result),
              "loss        2.7500\nRMSE        16.5831\nMAE         12.5\nR2          -1.2000\n");
  }
  EXPECT_EQ(echoing(schema, {.loss = Loss::mae}).evaluate(standardized).mae, 1.25);
  EXPECT_ERROR(UsageError, "above 0, not 0", trainer.evaluate(standardized, {100, 0}));
}

TEST(Evaluations, AverageR2OverTheOutputsWhoseTargetsVary) {
  // The first output explains 3/4, the second nothing, and the third has nothing to explain.
  const Batch batch = regression_batch({1, 20, 0, 3, 20, 0}, {0, 10, 1, 4, 30, 1}, 3);
  const Evaluation result = echoing(regression_schema(3)).evaluate(batch);
  EXPECT_DOUBLE_EQ(*result.r2, 0.375);
  EXPECT_DOUBLE_EQ(*result.rmse, std::sqrt(204.0 / 6));
  EXPECT_DOUBLE_EQ(*result.mae, 4);
  EXPECT_THAT(result.classes, IsEmpty());
  Trainer single = echoing(regression_schema(1));
  EXPECT_EQ(single.evaluate(regression_batch({1, 2, 3}, {0.1F, 0.1F, 0.1F})).r2, std::nullopt);
}

TEST(Evaluations, KeepR2ForTargetsFarFromZero) {
  std::vector<float> targets;
  std::vector<float> outputs;
  for (int example = 0; example < 10'000; ++example) {
    targets.push_back(example % 2 == 0 ? 16'000'000 : 16'000'004);
    outputs.push_back(targets.back() + 1);
  }
  Trainer trainer = echoing(regression_schema(1));
  EXPECT_NEAR(*trainer.evaluate(regression_batch(outputs, targets)).r2, 0.75, 1e-6);
}

TEST(EvaluationReports, ShowTheMetricsTheClassesAndTheMatrix) {
  EXPECT_EQ(to_string(worked_evaluation(), "valid loss"), R"(valid loss  0.9971
accuracy    0.5000
macro F1    0.3571

class  precision  recall      F1   support
    0     0.5000  0.6667  0.5714         3  a
    1     0.5000  0.5000  0.5000         2  b
    2     0.0000  0.0000  0.0000         1  c
    3     0.0000  0.0000  0.0000         0  d

confusion: a row for each actual class, a column for each predicted
       0  1  2  3
    0  2  1  0  0  a
    1  1  1  0  0  b
    2  1  0  0  0  c
    3  0  0  0  0  d
)");
  const std::string page = to_html({}, {.evaluation = worked_evaluation()});
  EXPECT_THAT(page, HasSubstr("<b>0.3571</b>macro F1"));
  EXPECT_THAT(page, HasSubstr(">a</td><td>0.5000<td>0.6667<td>0.5714<td>3</tr>"));
  // The row of c has one example, in the column of a.
  EXPECT_THAT(page, HasSubstr(R"row(>c</div><td style="background:rgba(213,94,0,0.60)">1<td>)row"));
}

TEST(EvaluationReports, KeepClassNamesAsText) {
  for (const std::size_t classes : {4, 40}) {
    Evaluation result = worked_evaluation();
    result.classes.resize(classes);
    result.classes[0].name = "\"><script>\x1b[2J";
    EXPECT_THAT(to_string(result), HasSubstr(R"(<script>\x1b[2J)"));
    EXPECT_THAT(to_string(result), Not(HasSubstr("\x1b")));
    const std::string page = to_html({}, {.evaluation = result});
    EXPECT_THAT(page, HasSubstr("&#34;&#62;&#60;script&#62;"));
    EXPECT_THAT(page, Not(HasSubstr("<script")));
  }
}

TEST(EvaluationReports, RefuseAConfusionOutsideTheClasses) {
  const Evaluation made_up{.classes = {{"only"}}, .confusion = {{0, 1, 5}}};
  EXPECT_ERROR(UsageError, "has the class 1, but it lists 1", to_string(made_up));
  EXPECT_ERROR(UsageError, "has the class 1", to_html({}, {.evaluation = made_up}));
}

TEST(EvaluationReports, StayShortWithThousandsOfClasses) {
  constexpr std::size_t classes = 21'000;
  Schema schema = schema_of({classes}, 0);
  for (std::size_t label = 0; label < classes; ++label) {
    schema.classes.push_back("n" + std::to_string(label));
  }
  // Every example ranks the classes from the last down. Two are of the class that comes fifth.
  Labels labels = {classes - 5};
  for (std::size_t place = 0; place < 49; ++place) labels.push_back(classes - 1 - place);
  std::vector<float> scores(labels.size() * classes);
  for (std::size_t place = 0; place < scores.size(); ++place) scores[place] = place % classes;
  const Evaluation result = echoing(schema).evaluate(batch_of(scores, labels));

  EXPECT_EQ(result.classes.size(), classes);
  EXPECT_EQ(result.confusion.size(), 49);
  EXPECT_THAT(result.top_k_accuracy,
              ElementsAre(0.02, 0.04, 0.06, 0.08, 0.12, 0.14, 0.16, 0.18, 0.2, 0.22));
  const std::string text = to_string(result);
  EXPECT_LT(std::ranges::count(text, '\n'), 30);
  EXPECT_THAT(text, HasSubstr("top-5       0.1200\n"));
  EXPECT_THAT(text, HasSubstr("support\n20951     0.0000  0.0000  0.0000         1  n20951\n"));
  EXPECT_THAT(text, HasSubstr("mistakes\n    2  'n20995' predicted as 'n20999'\n"));
  const std::string page = to_html({}, {.evaluation = result});
  EXPECT_LT(page.size(), to_html({}).size() + 10'000);
  EXPECT_THAT(page, HasSubstr(R"(>n20995</td><td class="name">n20999</td><td>2</tr>)"));
}

}  // namespace
}  // namespace headrace
