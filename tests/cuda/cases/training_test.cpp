#include <limits>
#include <sstream>

#include "tests/cuda/cases/heap_count.h"
#include "tests/cuda/cases/strict_machine.h"
#include "tests/training/examples.h"

namespace headrace::testing {
namespace {

/// Batches of many sizes, each of which is gone before the GPU has seen it.
Trainer trained(const Model& model, TrainerOptions options, const std::string& device) {
  options.device = device;
  Trainer trainer(model, table_schema(), options);
  std::int64_t first = 0;
  for (const std::int64_t size : {9, 9, 2, 37, 1, 9}) {
    trainer.step(table_batch(first, first + size));
    first += size;
  }
  return trainer;
}

void expect_near(const Tensor& actual, const Tensor& expected, const std::string& what) {
  EXPECT_THAT(floats_of(actual),
              ::testing::Pointwise(::testing::FloatNear(3e-6), floats_of(expected)))
      << what;
}

void expect_same_weights(const Trainer& actual, const Trainer& expected) {
  for (const std::string& name : expected.parameter_names()) {
    expect_near(actual.parameter(name), expected.parameter(name), name);
  }
}

void expect_trains_as_the_cpu(const Model& model, TrainerOptions options) {
  Trainer on_gpu = trained(model, options, "cuda:0");
  options.stages = {};
  Trainer on_cpu = trained(model, options, "cpu");
  EXPECT_NEAR(*on_gpu.take_loss(), *on_cpu.take_loss(), 3e-6);
  expect_same_weights(on_gpu, on_cpu);
  const Batch unseen = table_batch(100, 111);
  expect_near(on_gpu.predict(unseen), on_cpu.predict(unseen), "predictions");
  const Evaluation evaluation = on_gpu.evaluate(unseen);
  EXPECT_NEAR(evaluation.loss, on_cpu.evaluate(unseen).loss, 3e-6);
  EXPECT_EQ(evaluation.accuracy, on_cpu.evaluate(unseen).accuracy);
}

TrainerOptions wide_and_deep_options() {
  return {.optimizer = Adam({.learning_rate = 0.01, .epsilon = 1e-4}),
          .groups = {{"wide", Ftrl({.l1 = 0.001})}},
          .learning_rate_schedule = Warmup(3)};
}

Model model_of_every_layer() {
  return parse_model(
      "embedding(wide, 3, pooling=mean, weights=wide_weights, sparse=false) | keep(bag) | "
      "embedding(categories, 2) | keep(ids) | input(features) | dropout(0.2) | keep(numbers) | "
      "concat([bag, ids, numbers]) | dense(6, name=a) | gelu | keep(t) | dense(6, name=b) | tanh | "
      "keep(u) | add([t, u]) | bias | sigmoid | dropout(0.3) | dense");
}

TEST(GpuTraining, GivesWideAndDeepTheCpusWeightsAtEveryPace) {
  for (const Pace pace : paces) {
    const StrictMachine machine({.pace = pace});
    expect_trains_as_the_cpu(WideDeep({8, 4}), wide_and_deep_options());
  }
}

TEST(GpuTraining, GivesEveryLayerTheCpusWeightsUnderEveryOptimizer) {
  const StrictMachine machine;
  for (const char* optimizer :
       {"sgd(0.2, 0.9, nesterov=true)", "adagrad(0.1, eps=1e-3)", "adamw(0.01, eps=1e-4)",
        "rmsprop(eps=1e-3, momentum=0.5, centered=true)", "ftrl(l1=0.001, lr_power=-0.4)"}) {
    SCOPED_TRACE(optimizer);
    expect_trains_as_the_cpu(model_of_every_layer(), {.optimizer = parse_optimizer(optimizer)});
  }
}

TEST(GpuTraining, ClipsAndFreezesAsTheCpuDoes) {
  const StrictMachine machine;
  expect_trains_as_the_cpu(
      model_of_every_layer(),
      {.optimizer = Sgd({1}), .groups = {{"b", {}, 0}}, .max_gradient_norm = 0.05});
}

TEST(GpuTraining, GivesTheSameBitsInEveryOrderOfThreads) {
  std::vector<Tensor> first;
  for (const ThreadOrder order : thread_orders) {
    const StrictMachine machine({.order = order});
    const auto weights =
        parameters_of(trained(model_of_every_layer(), {.max_gradient_norm = 0.05}, "cuda"));
    if (first.empty()) first = weights;
    EXPECT_TRUE(weights == first);
  }
}

TEST(GpuStages, MixWithTheCpusUnderEverySchedule) {
  using Names = std::vector<std::string>;
  TrainerOptions options = wide_and_deep_options();
  options.max_gradient_norm = 0.5;
  for (const auto& [devices, schedule, pace] :
       {std::tuple{Names{"cpu:0", "cuda:0"}, "1f1b", Pace::lazy},
        {Names{"cuda:1", "cpu:0"}, "gpipe", Pace::lazy},
        {Names{"cuda:0", "cpu:0", "cuda:1"}, "zero-bubble", Pace::fitful}}) {
    SCOPED_TRACE(schedule);
    const StrictMachine machine({.pace = pace});
    options.stages = {
        .devices = devices, .microbatches = 3, .schedule = parse_stage_schedule(schedule)};
    expect_trains_as_the_cpu(WideDeep({8, 4}), options);
    EXPECT_GT(machine.counts.bytes_to_gpu, 0U);
  }
}

/// Forty examples of 3 x 4 x 4 bytes, which differ in scale by their channel.
DataStream small_images() {
  std::vector<std::uint8_t> pixels(40 * 48);
  Labels labels(40);
  for (std::size_t place = 0; place < pixels.size(); ++place) pixels[place] = place * place % 251;
  for (std::size_t place = 0; place < labels.size(); ++place) labels[place] = place % 3 % 2;
  const ArrayDataset data(
      {{"features", Tensor(pixels, {40, 3, 4, 4})}, {"targets", Tensor(labels, {40})}},
      {.classes = {"a", "b"}});
  return DataStream(data, ShuffledScheme{.batch_size = 8}) |
         parse_pipeline(
             "scale_and_shift(1/255, 0) | normalize([0.4, 0.5, 0.6], [0.5, 1, 2]) | flatten");
}

Trainer image_trainer(const std::string& device, const std::optional<Trace>& trace = {}) {
  return {Mlp({5}, {.dropout = 0.2}),
          small_images().schema(),
          {.optimizer = Adam({.learning_rate = 0.01, .epsilon = 1e-4}),
           .trace = trace,
           .device = device}};
}

TEST(GpuStages, GetImagesAsBytes) {
  const ArrayDataset data(
      {{"features", Tensor(std::vector<std::uint8_t>(8 * 4800UL, 200), {8, 3, 40, 40})},
       {"targets", Tensor(Labels{0, 1, 1, 1, 0, 1, 1, 1}, {8})}},
      {.classes = {"a", "b"}});
  Loader loader(DataStream(data, SequentialScheme{.batch_size = 4}) |
                parse_pipeline("normalize([100, 200, 300], [900, 800, 700]) | flatten"));
  StrictMachine machine;
  const Schema& schema = loader.stream().schema();
  Trainer on_gpus(
      Mlp({2}), schema,
      {.optimizer = Sgd(), .stages = {.devices = {"cuda:0", "cuda:1"}, .microbatches = 2}});
  Trainer on_cpu(Mlp({2}), schema, {.optimizer = Sgd()});
  machine.counts = {};
  EXPECT_NEAR(on_gpus.train_epoch(loader).loss, on_cpu.train_epoch(loader).loss, 3e-6);
  // The tables and the labels go too.
  EXPECT_GT(machine.counts.bytes_to_gpu, 8 * 4800U);
  EXPECT_LT(machine.counts.bytes_to_gpu, 8 * 4800U * 3 / 2);
  expect_same_weights(on_gpus, on_cpu);
}

TEST(GpuCheckpoints, MoveBetweenDevices) {
  const StrictMachine machine;
  Trainer unbroken = image_trainer("cpu");
  Loader unbroken_loader(small_images());
  std::optional<Checkpoint> saved;
  for (const char* device : {"cuda:0", "cpu", "cuda:1"}) {
    Trainer trainer = image_trainer(device);
    Loader loader(small_images());
    if (saved) restore(trainer, loader, *saved);
    EXPECT_NEAR(trainer.train_epoch(loader).loss, unbroken.train_epoch(unbroken_loader).loss, 3e-6);
    saved = take_checkpoint(trainer, loader);
    expect_same_weights(trainer, unbroken);
    EXPECT_EQ(trainer.evaluate(loader).auc, unbroken.evaluate(unbroken_loader).auc);
    unbroken_loader.set_epoch(unbroken_loader.next_epoch() - 1);
  }
}

TEST(GpuCheckpoints, AreRestoredWithoutACopyOfWhatTheyReplace) {
  const StrictMachine machine;
  const Checkpoint saved = take_checkpoint(image_trainer("cpu"), Loader(small_images()));
  Trainer trainer = image_trainer("cuda");
  restore(trainer, saved);
  EXPECT_EQ(machine.counts.bytes_to_host, 0U);
}

TEST(GpuCheckpoints, AreNotTakenPastALossThatHasYetToBeRaised) {
  const StrictMachine machine;
  Trainer trainer(Mlp({4}), schema_of({3}, 2), {.device = "cuda"});
  const Loader loader(small_images());
  trainer.step(batch_of({1, 2, std::numeric_limits<float>::infinity()}, {0}));
  EXPECT_ERROR(Error, "the loss is not finite", take_checkpoint(trainer, loader));
  const Batch good = random_batch(5, 3, 2, 1);
  const double loss = trainer.evaluate(good).loss;
  trainer.step(good);
  take_checkpoint(trainer, loader);
  EXPECT_EQ(trainer.take_loss(), loss);
}

TEST(GpuEpochs, SendImagesAsBytesAndGiveTheBitsOfFloats) {
  StrictMachine machine;
  const Tensor pixels(std::vector<std::uint8_t>(std::size_t{8} * 1024, 77), {8, 1024});
  const ArrayDataset data({{"features", pixels}, {"targets", Tensor(Labels(8, 1), {8})}},
                          {.classes = {"a", "b"}});
  Loader loader(DataStream(data, SequentialScheme{8}) | ScaleAndShift(1.0 / 255, 0));
  Trainer by_epoch(LinearModel(), loader.stream().schema(), {.device = "cuda"});
  Trainer by_step(LinearModel(), loader.stream().schema(), {.device = "cuda"});
  // That waits for the uploads of the first weights.
  ASSERT_TRUE(parameters_of(by_epoch) == parameters_of(by_step));
  machine.counts = {};
  by_epoch.train_epoch(loader);
  EXPECT_LT(machine.counts.bytes_to_gpu, 2 * pixels.size());
  for (const Batch& batch : loader) by_step.step(batch);
  EXPECT_TRUE(parameters_of(by_epoch) == parameters_of(by_step));
  EXPECT_GT(machine.counts.bytes_to_gpu, 5 * pixels.size());
}

TEST(GpuEpochs, ReportAndTraceTheGpusOwnTimes) {
  const StrictMachine machine;
  const Trace trace;
  Loader loader(small_images());
  const EpochReport report = image_trainer("cuda:1", trace).train_epoch(loader);
  // Each operation takes the double a millisecond. A step has four updates, and the forward pass
  // two products, two endings, dropout, the loss and its sum.
  ASSERT_EQ(report.phases.size(), 3U);
  EXPECT_EQ(report.phases[0].device, "cuda:1");
  EXPECT_NEAR(report.phases[0].seconds, 5 * 7e-3, 1e-9);
  EXPECT_GT(report.phases[1].seconds, 0);
  EXPECT_NEAR(report.phases[2].seconds, 5 * 4e-3, 1e-9);
  std::ostringstream json;
  trace.write_json(json);
  EXPECT_THAT(json.str(), HasSubstr("cuda:1 backward"));
  EXPECT_THAT(machine.ranges, ::testing::IsSupersetOf({"load", "dense", "loss", "dense_update"}));
}

TEST(GpuSteps, NeitherWaitNorAllocateNorDownloadOnceTheyAreUnderWay) {
  for (const Pace pace : {Pace::eager, Pace::lazy}) {
    StrictMachine machine({.pace = pace});
    TrainerOptions options = wide_and_deep_options();
    options.device = "cuda";
    if (pace == Pace::lazy) options.max_gradient_norm = 1;
    Trainer trainer(WideDeep({8, 4}), table_schema(), options);
    const std::array batches = {table_batch(0, 9), table_batch(9, 16)};
    for (int step = 0; step < 6; ++step) trainer.step(batches[step % 2]);
    machine.counts = {};
    const std::size_t allocations = heap_allocations();
    for (int step = 0; step < 40; ++step) trainer.step(batches[step % 2]);
    EXPECT_EQ(heap_allocations(), allocations);
    EXPECT_EQ(machine.counts.allocations, 0U);
    EXPECT_EQ(machine.counts.synchronisations, 0U);
    EXPECT_EQ(machine.counts.bytes_to_host, 0U);
    if (pace == Pace::eager) {
      EXPECT_EQ(machine.counts.stalls, 0U);
    }
    trainer.take_loss();
    EXPECT_EQ(machine.counts.synchronisations, 1U);
  }
}

TEST(GpuSteps, GetFourAheadOfASlowGpuAndNoFurther) {
  const StrictMachine machine;
  Trainer trainer(Mlp({4}), schema_of({3}, 2), {.device = "cuda"});
  std::vector<std::size_t> backlogs;
  for (std::uint64_t step = 0; step < 12; ++step) {
    trainer.step(random_batch(5, 3, 2, step));
    if (step == 3) trainer.take_loss();
    if (step > 3) backlogs.push_back(machine.backlog());
  }
  const double steps_ahead = static_cast<double>(backlogs.back()) / backlogs.front();
  EXPECT_NEAR(steps_ahead, 4, 0.5);
  EXPECT_EQ(backlogs.back(), backlogs[backlogs.size() - 2]);
}

TEST(GpuSteps, FromALossThatIsNotFiniteChangeNoWeightUntilItIsRaised) {
  const Batch bad = batch_of({1, 2, std::numeric_limits<float>::infinity()}, {0});
  for (const Pace pace : paces) {
    const StrictMachine machine({.pace = pace});
    const TrainerOptions options{.optimizer = Sgd({0.1, 0.9}), .device = "cuda"};
    Trainer trainer(Mlp({4}), schema_of({3}, 2), options);
    Trainer unbroken(Mlp({4}), schema_of({3}, 2), options);
    const auto step_both = [&](std::uint64_t seed) {
      trainer.step(random_batch(5, 3, 2, seed));
      unbroken.step(random_batch(5, 3, 2, seed));
    };
    step_both(1);
    step_both(2);
    EXPECT_ERROR(Error, "not finite", {
      trainer.step(bad);
      for (int later = 0; later < 5; ++later) trainer.step(random_batch(5, 3, 2, 3));
    });
    EXPECT_TRUE(parameters_of(trainer) == parameters_of(unbroken));
    trainer.take_loss();
    unbroken.take_loss();
    step_both(4);
    EXPECT_EQ(trainer.take_loss(), unbroken.take_loss());
    EXPECT_TRUE(parameters_of(trainer) == parameters_of(unbroken));
  }
}

}  // namespace
}  // namespace headrace::testing
