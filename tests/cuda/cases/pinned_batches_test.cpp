#include "training/backend/cuda/pinned_batches.h"

#include "src/loader/busy_consumer.h"
#include "tests/cuda/cases/strict_machine.h"
#include "tests/training/examples.h"

namespace headrace::testing {
namespace {

using detail::gpu::PinnedBatches;

/// Batches of 128 KiB as bytes, all different.
DataStream large_images(std::int64_t batches) {
  std::vector<std::uint8_t> pixels(4 * batches << 15);
  Labels labels(4 * batches);
  for (std::size_t place = 0; place < pixels.size(); ++place) pixels[place] = place * place % 251;
  for (std::size_t place = 0; place < labels.size(); ++place) labels[place] = place % 3 % 2;
  const ArrayDataset data({{"features", Tensor(pixels, {4 * batches, 1 << 15})},
                           {"targets", Tensor(labels, {4 * batches})}},
                          {.classes = {"a", "b"}});
  return DataStream(data, SequentialScheme{4}) | ScaleAndShift(1.0 / 255, 0);
}

TEST(GpuPinnedBatches, GoFromWhereTheyWereMadeAndAreKeptUntilTheyHave) {
  const StrictMachine machine;
  auto backend = detail::make_cuda_backend(0);
  // The budget holds three batches, so the loader fills each buffer again as soon as it may.
  Loader loader(large_images(12), {.memory_budget = 2 << 20});
  const std::vector<std::string> as_bytes = {"features"};
  constexpr std::size_t batch_bytes = 4 << 15;
  const auto copies = backend->allocate<std::uint8_t>(12 * batch_bytes);
  std::vector<std::uint8_t> expected;
  std::set<const void*> buffers;
  detail::BusyConsumer loop(loader, as_bytes, backend->batch_memory());
  while (const std::optional<Batch> batch = loop.next()) {
    const std::span pixels = (*batch)["features"].values<std::uint8_t>();
    buffers.insert(pixels.data());
    detail::BatchView view{4, {{{reinterpret_cast<const float*>(pixels.data()), batch_bytes / 4}}}};
    backend->load({&view, 1});
    EXPECT_TRUE(machine.upload_sources.contains(pixels.data()));
    backend->copy_bytes(view.inputs[0].values.data(), batch_bytes, copies.get() + expected.size());
    expected.insert(expected.end(), pixels.begin(), pixels.end());
  }
  std::vector<std::uint8_t> actual(12 * batch_bytes);
  backend->download_bytes(copies.get(), actual.size(), actual.data());
  EXPECT_TRUE(actual == expected);
  EXPECT_LT(buffers.size(), 12U);
}

TEST(GpuPinnedBatches, ServeAnEpochAndLeaveTheLoaderFitForOtherLoops) {
  const StrictMachine machine({.order = ThreadOrder::forward});
  Loader loader(large_images(3));
  const auto trainer_on = [&](const char* device) {
    return Trainer(LinearModel(), loader.stream().schema(),
                   {.optimizer = Sgd({1e-5}), .device = device});
  };
  Trainer by_step = trainer_on("cuda:1");
  std::vector<Tensor> by_epoch;
  {
    Trainer trainer = trainer_on("cuda:0");
    const std::size_t sources = machine.upload_sources.size();
    trainer.train_epoch(loader);
    // The two staging buffers, for the labels, and each batch's own.
    EXPECT_EQ(machine.upload_sources.size(), sources + 2 + 3);
    by_epoch = parameters_of(trainer);
  }
  for (const Batch& batch : loader) by_step.step(batch);
  EXPECT_TRUE(parameters_of(by_step) == by_epoch);
}

TEST(GpuPinnedBatches, AreLeftToTheLoaderIfSmallOrIfNoMoreCanBePinned) {
  const StrictMachine machine({.memory_bytes = 8 << 20});
  PinnedBatches memory{detail::gpu::Context(0)};
  EXPECT_EQ(memory.take(PinnedBatches::least_bytes - 1), nullptr);
  EXPECT_EQ(memory.take(9 << 20), nullptr);
  EXPECT_NE(memory.take(1 << 20), nullptr);
}

TEST(GpuPinnedBatches, OfASizeThatIsNoLongerUsedAreFreed) {
  const StrictMachine machine;
  PinnedBatches memory{detail::gpu::Context(0)};
  const auto held = memory.take(1 << 20);
  for (const std::size_t bytes : {1 << 20, 2 << 20, 3 << 20, 1 << 20}) memory.take(bytes);
  EXPECT_EQ(machine.counts.allocations, 4U);
  memory.take(2 << 20);
  EXPECT_EQ(machine.counts.allocations, 5U);
}

}  // namespace
}  // namespace headrace::testing
