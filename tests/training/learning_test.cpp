// Groups, schedules, clipping, and what a step depends on.

#include <cmath>

#include "src/base/core/access.h"
#include "tests/support/errors.h"
#include "tests/training/examples.h"
#include "training/backend/cpu/cpu_backend.h"
#include "training/model/groups.h"
#include "training/model/network.h"
#include "training/run/training_run.h"

namespace headrace {
namespace {

using namespace testing;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

Model small_wide_deep() {
  return WideDeep({4}, {.embedding_width = 2, .dropout = 0.25});
}

/// For both parts, so that each weight moves by its gradient.
TrainerOptions unit_sgd(std::optional<double> max_gradient_norm = {}) {
  return {.optimizer = Sgd({1}),
          .groups = {{"wide", Sgd({1})}},
          .max_gradient_norm = max_gradient_norm};
}

/// How far each weight of each parameter moves in one step.
std::vector<std::vector<float>> moves_under(const TrainerOptions& options) {
  Trainer trainer(small_wide_deep(), table_schema(), options);
  const std::vector<Tensor> before = parameters_of(trainer);
  trainer.step(table_batch(0, 20));
  std::vector<std::vector<float>> moves;
  for (const Tensor& after : parameters_of(trainer)) {
    const std::vector<float> start = floats_of(before[moves.size()]);
    std::vector<float>& move = moves.emplace_back(floats_of(after));
    for (std::size_t place = 0; place < move.size(); ++place) move[place] -= start[place];
  }
  return moves;
}

void expect_scaled(const std::vector<float>& move, std::vector<float> usual, double factor) {
  for (float& value : usual) value *= factor;
  EXPECT_THAT(move, Pointwise(FloatNear(3e-7), usual)) << factor;
}

TrainerOptions grouped() {
  return {.optimizer = Sgd({1}),
          .groups = {{"deep.0.weight", {}, 0},
                     {"deep", Sgd({2}), 0.25},
                     {"deep.3.bias", Sgd({3})},
                     {"wide", Sgd({1})}}};
}

TEST(Groups, GiveEachParameterTheOptimizerAndMultiplierOfTheLongestNameThatFits) {
  const auto usual = moves_under(unit_sgd());
  const auto moves = moves_under(grouped());
  const std::vector<double> factors = {1, 0.5, 0, 0.5, 0.5, 3};
  ASSERT_EQ(moves.size(), factors.size());
  for (std::size_t each = 0; each < moves.size(); ++each)
    expect_scaled(moves[each], usual[each], factors[each]);
}

TEST(Groups, AreDescribed) {
  const auto parameters = Trainer(small_wide_deep(), table_schema(), grouped()).describe();
  EXPECT_EQ(to_string(parameters[0]), "wide.weight (11, 3): sgd(lr=1), sparse, on cpu");
  EXPECT_EQ(to_string(parameters[2]), "deep.0.weight (4, 7): frozen, dense, on cpu");
  EXPECT_EQ(to_string(parameters[3]),
            "deep.0.bias (4): sgd(lr=2) at 0.25 times the rate, dense, on cpu");
}

TEST(Groups, GiveTheWidePartFtrlUnlessItHasAnOptimizerOfItsOwn) {
  const auto wide_under = [](const std::vector<ParameterGroup>& groups, const Model& model) {
    const Trainer trainer(model, table_schema(), {.optimizer = Sgd({1}), .groups = groups});
    std::vector<ParameterDescription> all = trainer.describe();
    return to_string(*std::ranges::find(all, "wide.weight", &ParameterDescription::name));
  };
  const Model model = small_wide_deep();
  EXPECT_THAT(wide_under({}, model), HasSubstr("ftrl(lr=0.1, l1=0.001), sparse"));
  EXPECT_THAT(wide_under({{"wide", {}, 0.5}}, model), HasSubstr("l1=0.001) at 0.5 times"));
  EXPECT_THAT(wide_under({{"wide.weight", {}, 2}}, model), HasSubstr("l1=0.001) at 2 times"));
  EXPECT_THAT(wide_under({{"wide", Adam()}}, model), HasSubstr("adam"));
  EXPECT_THAT(wide_under({{"wide.weight", Adam()}}, model), HasSubstr("adam"));
  EXPECT_THAT(wide_under({}, LinearModel()), HasSubstr("sgd"));
}

TEST(Groups, ACheckpointWithAdamOnTheWidePartSaysHowToRestoreIt) {
  const TrainerOptions with_adam{.groups = {{"wide", Adam()}}};
  const ArrayDataset data(exclusive_or(8, 1).sources(), {.classes = {"a", "b"}});
  Loader loader(DataStream(data, SequentialScheme{}));
  Trainer first(WideDeep({2}), data.schema(), with_adam);
  first.train_epoch(loader);
  const Checkpoint saved = take_checkpoint(first, loader);
  Trainer usual(WideDeep({2}), data.schema());
  EXPECT_ERROR(UsageError, "give the group 'wide' the optimizer that it had",
               restore(usual, saved));
  Trainer second(WideDeep({2}), data.schema(), with_adam);
  restore(second, saved);
  EXPECT_TRUE(parameters_of(second) == parameters_of(first));
}

TEST(Groups, MistakesAreExplained) {
  const auto with = [](const std::vector<ParameterGroup>& groups) {
    moves_under({.groups = groups});
  };
  EXPECT_ERROR(UsageError, "'wid' holds no parameter; the model has wide.weight", with({{"wid"}}));
  EXPECT_ERROR(UsageError, "two groups are called 'wide'", with({{"wide"}, {"wide"}}));
  EXPECT_ERROR(UsageError, "multiplier of 'wide' must be", with({{"wide", {}, -1}}));
}

TEST(Clipping, ScalesAllGradientsAlikeAndOnlyDown) {
  const auto usual = moves_under(unit_sgd());
  double squares = 0;
  for (const std::vector<float>& move : usual) {
    for (const float value : move) squares += value * value;
  }
  for (const double share : {0.01, 2.0}) {
    const auto moves = moves_under(unit_sgd(share * std::sqrt(squares)));
    for (std::size_t each = 0; each < moves.size(); ++each) {
      expect_scaled(moves[each], usual[each], std::min(share, 1.0));
    }
  }
  EXPECT_ERROR(UsageError, "must be above 0", moves_under({.max_gradient_norm = 0}));
}

TEST(Clipping, TamesGradientsWhoseSquaresAreTooLargeForAFloat) {
  Trainer trainer(parse_model("input(features) | dense(bias=false)"),
                  {{{"features", DType::float32, {36}}}},
                  {.optimizer = Sgd({1}), .loss = Loss::mean, .max_gradient_norm = 6});
  trainer.set_parameter("0.weight", Tensor(DType::float32, {1, 36}));
  trainer.step(Batch({{"features", Tensor(std::vector<float>(36, 1e30), {1, 36})}}));
  EXPECT_THAT(floats_of(trainer.parameter("0.weight")), ::testing::Each(FloatNear(-1, 1e-6)));
}

TEST(Schedules, GiveEachStepItsFactor) {
  const auto factors_of = [](const LearningRateSchedule& schedule) {
    Trainer trainer(
        parse_model("input(features) | bias"), {{{"features"}}},
        {.optimizer = Sgd({1}), .loss = Loss::mean, .learning_rate_schedule = schedule});
    std::vector<double> factors;
    for (int step = 0; step < 7; ++step) {
      trainer.set_parameter("0.bias", Tensor(DType::float32, {1}));
      trainer.step(Batch({{"features", Tensor(DType::float32, {1})}}));
      factors.push_back(-floats_of(trainer.parameter("0.bias"))[0]);
    }
    return factors;
  };
  EXPECT_THAT(factors_of({}), ::testing::Each(1));
  EXPECT_THAT(factors_of(Warmup(4)), ElementsAre(0.25, 0.5, 0.75, 1, 1, 1, 1));
  EXPECT_THAT(factors_of(StepDecay({2, 0.5, 2})), ElementsAre(0.5, 1, 1, 1, 0.5, 0.5, 0.25));
  EXPECT_THAT(factors_of(CosineDecay({5, 0.2, 2})),
              Pointwise(DoubleNear(1e-7), {0.5, 1.0, 1.0, 0.8, 0.4, 0.2, 0.2}));
}

TEST(Schedules, ARateOfZeroLeavesEveryOptimizersWeightsWhereTheyAre) {
  for (const char* optimizer : {"sgd(0.1, 0.9)", "adagrad", "rmsprop", "adam", "adamw", "ftrl"}) {
    Trainer trainer(
        LinearModel(), table_schema(),
        {.optimizer = parse_optimizer(optimizer), .learning_rate_schedule = CosineDecay({1})});
    trainer.step(table_batch(0, 9));
    const Tensor before = trainer.parameter("0.weight");
    trainer.step(table_batch(9, 18));
    expect_scaled(floats_of(trainer.parameter("0.weight")), floats_of(before), 1);
  }
}

TEST(OptimizerState, WithTheWeightsResumesToTheSameBits) {
  const TrainerOptions options{
      .groups = {{"wide", Ftrl()}, {"deep.0", RmsProp({.centered = true})}, {"deep.3.bias", {}, 0}},
      .learning_rate_schedule = CosineDecay({8})};
  Trainer unbroken(small_wide_deep(), table_schema(), options);
  Trainer resumed(small_wide_deep(), table_schema(), options);
  for (const int first : {0, 10, 20}) unbroken.step(table_batch(first, first + 10));
  for (const std::string& name : unbroken.parameter_names())
    resumed.set_parameter(name, unbroken.parameter(name));
  detail::TrainingRun& run = *detail::Access::impl(resumed);
  std::vector<std::string> names;
  for (const auto& [name, values] : detail::Access::impl(unbroken)->optimizer_state()) {
    run.set_optimizer_state(name, values);
    names.push_back(name);
  }
  for (Trainer* trainer : {&unbroken, &resumed}) trainer->step(table_batch(30, 40));
  EXPECT_TRUE(parameters_of(resumed) == parameters_of(unbroken));
  EXPECT_THAT(names,
              ::testing::IsSupersetOf({"steps", "wide.weight.linear", "deep.3.weight.exp_avg"}));
  EXPECT_ERROR(UsageError, "unknown optimizer state", run.set_optimizer_state("wide.weight", {}));
  EXPECT_ERROR(UsageError, "is float32 (11, 3)", run.set_optimizer_state("wide.weight.linear", {}));
  EXPECT_ERROR(UsageError, "one int64", run.set_optimizer_state("steps", Tensor(Labels{-1}, {})));
}

TEST(Threads, NeverChangeTheBitsOfTablesDropoutOrClipping) {
  const Batch batch = table_batch(0, 1200);
  const auto trained = [&](std::size_t threads) {
    Trainer trainer(WideDeep({64, 1100}, {.dropout = 0.1}), table_schema(),
                    {.threads = threads, .max_gradient_norm = 0.01});
    trainer.step(batch);
    return parameters_of(trainer);
  };
  EXPECT_TRUE(trained(1) == trained(2));
}

TEST(Network, GathersFromPartsOfABatchTheGradientOfTheWhole) {
  const Model model = small_wide_deep();
  const TrainerOptions options = unit_sgd();
  Trainer whole(model, table_schema(), options);
  whole.step(table_batch(0, 20));

  const auto backend = detail::make_cpu_backend(1);
  const detail::Objective objective(table_schema(), {});
  const detail::NetworkPlan plan = detail::Access::impl(whole)->plan();
  detail::Network network(plan, detail::assign_groups(plan.parameters, options), *backend, 1);
  const std::array parts = {table_batch(0, 3), table_batch(3, 20)};
  std::array<detail::NetworkPass, 2> passes;
  for (const std::size_t part : {0, 1}) {
    const Batch& batch = parts[part];
    detail::NetworkPass& pass = passes[part];
    pass = {{batch.size(), {}, objective.read(batch)}, 1, 3 * part};
    for (const detail::ModelInput& input : plan.inputs)
      pass.batch.inputs.push_back(input.read(batch));
    network.forward(pass);
    network.loss(objective.loss(), 1.0F / 20, pass);
  }
  for (detail::NetworkPass& pass : passes) network.backward(pass);
  network.complete_gradients();
  network.update({});
  for (std::size_t place = 0; place < plan.parameters.size(); ++place) {
    const detail::Parameter& parameter = network.parameter(place);
    const std::vector<float> expected = floats_of(whole.parameter(parameter.spec().name));
    std::vector<float> weights(expected.size());
    parameter.weights().download(weights);
    expect_scaled(weights, expected, 1);
  }
}

}  // namespace
}  // namespace headrace
