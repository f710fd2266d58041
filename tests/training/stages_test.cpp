#include <limits>
#include <sstream>

#include <sched.h>

#include "tests/support/errors.h"
#include "tests/training/examples.h"
#include "training/backend/cpu/cpu_backend.h"
#include "training/execution/stages/channel.h"
#include "training/execution/stages/stage_threads.h"

namespace headrace {
namespace {

using namespace testing;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

StageOptions on_cpus(std::size_t stages, std::size_t microbatches = 0,
                     StageSchedule schedule = StageSchedule::one_forward_one_backward) {
  StageOptions options{.microbatches = microbatches, .schedule = schedule};
  while (options.devices.size() < stages) {
    options.devices.push_back("cpu:" + std::to_string(options.devices.size()));
  }
  return options;
}

/// Batches that the micro-batches do not divide, with short ones among them.
Trainer trained_on_table(const Model& model, const TrainerOptions& options) {
  Trainer trainer(model, table_schema(), options);
  std::int64_t first = 0;
  for (const std::int64_t size : {23, 23, 2, 37, 1}) {
    trainer.step(table_batch(first, first + size));
    first += size;
  }
  return trainer;
}

void expect_same_training(Trainer& staged, Trainer& single) {
  for (const std::string& name : single.parameter_names()) {
    EXPECT_THAT(floats_of(staged.parameter(name)),
                Pointwise(FloatNear(2e-6), floats_of(single.parameter(name))))
        << name;
  }
  const Batch unseen = table_batch(100, 111);
  EXPECT_THAT(floats_of(staged.predict(unseen)),
              Pointwise(FloatNear(2e-6), floats_of(single.predict(unseen))));
  EXPECT_NEAR(staged.evaluate(unseen).loss, single.evaluate(unseen).loss, 2e-6);
  EXPECT_EQ(staged.evaluate(unseen).accuracy, single.evaluate(unseen).accuracy);
  EXPECT_EQ(staged.evaluate(unseen).confusion, single.evaluate(unseen).confusion);
}

void expect_stages_change_nothing(const Model& model, TrainerOptions options, std::size_t most) {
  Trainer single = trained_on_table(model, options);
  const double loss = *single.take_loss();
  for (std::size_t stages = 1; stages <= most; ++stages) {
    for (const std::size_t microbatches : {2, 5}) {
      std::vector<Tensor> under_gpipe;
      for (const std::string schedule : {"gpipe", "1f1b", "zero-bubble"}) {
        SCOPED_TRACE(::testing::Message() << stages << " x " << microbatches << ", " << schedule);
        options.stages = on_cpus(stages, microbatches, parse_stage_schedule(schedule));
        Trainer staged = trained_on_table(model, options);
        EXPECT_NEAR(*staged.take_loss(), loss, 2e-6);
        expect_same_training(staged, single);
        if (under_gpipe.empty()) under_gpipe = parameters_of(staged);
        EXPECT_TRUE(parameters_of(staged) == under_gpipe);
      }
    }
  }
}

/// Its trunk is read by three later layers, through activations whose slopes are not fused.
Model branching_model() {
  return parse_model(
      "input(features) | dense(6, name=a) | gelu | keep(t) | dense(6, name=b) | tanh | keep(u) | "
      "add([t, u]) | dense(6, name=c) | relu | keep(v) | concat([t, v]) | dense(name=d)");
}

std::vector<std::string> devices_of(const Model& model, const StageOptions& stages) {
  std::vector<std::string> devices;
  for (const auto& each : Trainer(model, table_schema(), {.stages = stages}).describe()) {
    if (each.name.ends_with("weight")) devices.push_back(each.device);
  }
  return devices;
}

TEST(Stages, GiveAnMlpTheWeightsOfOneDeviceUnderEverySchedule) {
  expect_stages_change_nothing(Mlp({8, 8, 8}, {.dropout = 0.25}),
                               {.optimizer = Sgd({.learning_rate = 0.2, .momentum = 0.9})}, 4);
}

TEST(Stages, GiveWideAndDeepTheWeightsOfOneDeviceUnderEverySchedule) {
  expect_stages_change_nothing(WideDeep({8, 4}),
                               {.optimizer = Adam({.learning_rate = 0.01, .epsilon = 1e-4}),
                                .groups = {{"wide", Ftrl({.l1 = 0.001})}}},
                               3);
}

TEST(Stages, SumTheGradientsOfALayerThatSeveralRead) {
  expect_stages_change_nothing(branching_model(), {.optimizer = Sgd({0.3})}, 6);
}

TEST(Stages, ClipByTheNormOfAllTheirGradients) {
  expect_stages_change_nothing(WideDeep({8, 4}), {.optimizer = Sgd({1}), .max_gradient_norm = 0.05},
                               2);
}

TEST(Stages, SendNoGradientToFrozenLayers) {
  expect_stages_change_nothing(
      branching_model(), {.optimizer = Sgd({0.3}), .groups = {{"a", {}, 0}, {"b", {}, 0}}}, 4);
}

TEST(Stages, AreBalancedByCost) {
  EXPECT_THAT(devices_of(parse_model("input(features) | dense(256) | dense(256) | dense(256) | "
                                     "dense(8) | dense(8) | dense"),
                         on_cpus(2)),
              ElementsAre("cpu:0", "cpu:0", "cpu:1", "cpu:1", "cpu:1", "cpu:1"));
}

TEST(Stages, TakeTheLayersPlacedByHandAndThoseThatFollowThem) {
  TrainerOptions options{.optimizer = Sgd({0.3}), .stages = on_cpus(3)};
  options.stages.placement = {{"deep.0", "cpu:1"}, {"wide", "cpu:2"}};
  const Model model = WideDeep({8, 4});
  // The parameters are wide, deep.embedding, deep.0, deep.2 and deep.4.
  EXPECT_THAT(devices_of(model, options.stages),
              ElementsAre("cpu:2", "cpu:0", "cpu:1", "cpu:1", "cpu:1"));
  Trainer staged = trained_on_table(model, options);
  Trainer single = trained_on_table(model, {.optimizer = Sgd({0.3})});
  expect_same_training(staged, single);
}

TEST(Stages, RefuseOptionsThatDoNotFitTheModel) {
  const auto placed = [](std::map<std::string, std::string> placement) {
    devices_of(branching_model(),
               {.devices = {"cpu:0", "cpu:1"}, .placement = std::move(placement)});
  };
  EXPECT_ERROR(UsageError, "'e' holds no parameter; the model has a.weight",
               placed({{"e", "cpu:0"}}));
  EXPECT_ERROR(UsageError, "cpu:2, which is not one", placed({{"a", "cpu:2"}}));
  EXPECT_ERROR(UsageError,
               "'c.weight' cannot be on cpu:0, since it reads a layer on the later cpu:1",
               placed({{"b", "cpu:1"}, {"c", "cpu:0"}}));
  EXPECT_ERROR(UsageError, "the model's output must be on cpu:1", placed({{"d", "cpu:0"}}));
  EXPECT_ERROR(UsageError, "its layer's weight is on cpu:0",
               placed({{"b", "cpu:0"}, {"b.bias", "cpu:1"}}));
  EXPECT_ERROR(UsageError, "leaves cpu:0 without a layer", placed({{"a", "cpu:1"}}));
  EXPECT_ERROR(UsageError, "too few layers for 7 stages",
               devices_of(branching_model(), on_cpus(7)));
  EXPECT_ERROR(UsageError, "named twice", devices_of(Mlp({4}), {{"cpu:0", "cpu:0"}}));
  EXPECT_ERROR(UsageError, "cpu:K or cuda:K, not 'auto'", devices_of(Mlp({4}), {{"auto"}}));
  EXPECT_ERROR(UsageError, "no devices", devices_of(Mlp({4}), {.microbatches = 4}));
  EXPECT_ERROR(UsageError, "the first core is -1, but this process may only use",
               devices_of(Mlp({4}), {.devices = {"cpu:0"}, .first_core = -1}));
}

TEST(Stages, ChangeNothingInAStepWhoseLossIsNotFinite) {
  Trainer trainer(Mlp({4, 4}), schema_of({1}, 2), {.stages = on_cpus(3, 4)});
  Trainer unbroken(Mlp({4, 4}), schema_of({1}, 2), {.stages = on_cpus(3, 4)});
  const float infinity = std::numeric_limits<float>::infinity();
  EXPECT_ERROR(Error, "not finite", trainer.step(batch_of({1, 2, 3, infinity}, {0, 1, 0, 1})));
  trainer.step(random_batch(9, 1, 2, 1));
  unbroken.step(random_batch(9, 1, 2, 1));
  EXPECT_TRUE(parameters_of(trainer) == parameters_of(unbroken));
  EXPECT_EQ(trainer.take_loss(), unbroken.take_loss());
}

TEST(Stages, AllGiveUpTheBatchWhenOneRunsOutOfMemory) {
  // The second stage's output would take 1.6 TB.
  const Layer first = layers::dense(layers::input("features"), {1});
  const Layer huge = layers::concat(std::vector(50'000, layers::concat(std::vector(1000, first))));
  StageOptions stages = on_cpus(2, 2);
  stages.placement = {{"0", "cpu:0"}};
  Trainer trainer(Model(huge), schema_of({1}, 2), {.loss = Loss::mean, .stages = stages});
  const std::vector<Tensor> before = parameters_of(trainer);
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_ERROR(Error, "use a smaller model", trainer.step(random_batch(16384, 1, 2, 1)));
  }
  EXPECT_TRUE(parameters_of(trainer) == before);
}

TEST(Stages, ShowTheirActionsAndBubblesInTheTrace) {
  const Trace trace;
  trained_on_table(Mlp({4}), {.trace = trace, .stages = on_cpus(2, 3, StageSchedule::zero_bubble)});
  std::ostringstream json;
  trace.write_json(json);
  for (const char* text : {"stage on cpu:0", "stage on cpu:1", "forward 2", "input gradient 0",
                           "weight gradient 2", "bubble", "optimizer"}) {
    EXPECT_THAT(json.str(), HasSubstr(text));
  }
}

TEST(StageThreads, WakeTheStagesThatWaitForOneThatFailedAndThrowItsError) {
  detail::Channel full;
  detail::Channel empty;
  detail::StageThreads threads(3, {}, [&] {
    full.cancel();
    empty.cancel();
  });
  for (std::size_t failing = 0; failing < 3; ++failing) {
    full.reset(1);
    empty.reset(1);
    const float value = 1;
    full.send(*detail::make_cpu_backend(1), detail::ConstMatrix::row_major(&value, 1, 1));
    EXPECT_ERROR(DataError, "the cause", threads.run([&](std::size_t stage) {
      if (stage == failing) throw DataError("the cause");
      if (stage == (failing + 1) % 3) full.wait_for_room();
      empty.wait_for_matrix();
    }));
  }
}

TEST(StageThreads, ArePinnedToTheAllowedCoresFromTheFirstOn) {
  const auto own_cores = [] {
    cpu_set_t set;
    sched_getaffinity(0, sizeof set, &set);
    std::vector<int> cores;
    for (int core = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &set)) cores.push_back(core);
    }
    return cores;
  };
  const std::vector<int> allowed = own_cores();
  std::vector<std::vector<int>> pinned(2);
  detail::StageThreads(2, allowed.back(), [] {}).run([&](std::size_t stage) {
    pinned[stage] = own_cores();
  });
  EXPECT_THAT(pinned, ElementsAre(ElementsAre(allowed.back()), ElementsAre(allowed.front())));
  EXPECT_EQ(own_cores(), allowed);
}

}  // namespace
}  // namespace headrace
