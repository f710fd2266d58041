#include "tests/cuda/cases/strict_machine.h"
#include "tests/training/examples.h"

namespace headrace::testing {
namespace {

/// The GPU comes to each batch's targets long after the next batch's have taken their place.
void expect_weighted_training_as_on_the_cpu(int classes, Loss loss) {
  TrainerOptions options{.optimizer = Sgd({0.5}), .loss = loss, .label_smoothing = 0.2};
  for (int label = 0; label < classes; ++label) options.class_weights.push_back(1 + label % 3);
  Trainer on_cpu(Mlp({4}), schema_of({3}, classes), options);
  options.device = "cuda:0";
  Trainer on_gpu(Mlp({4}), schema_of({3}, classes), options);
  for (const std::size_t size : {9, 2, 13}) {
    on_cpu.step(random_batch(size, 3, classes, size));
    on_gpu.step(random_batch(size, 3, classes, size));
  }
  EXPECT_NEAR(*on_gpu.take_loss(), *on_cpu.take_loss(), 3e-6);
  for (const std::string& name : on_cpu.parameter_names()) {
    EXPECT_THAT(
        floats_of(on_gpu.parameter(name)),
        ::testing::Pointwise(::testing::FloatNear(3e-6), floats_of(on_cpu.parameter(name))));
  }
  const Batch unseen = random_batch(20, 3, classes, 1);
  EXPECT_EQ(on_gpu.evaluate(unseen).confusion, on_cpu.evaluate(unseen).confusion);
  EXPECT_EQ(on_gpu.evaluate(unseen).top_k_accuracy, on_cpu.evaluate(unseen).top_k_accuracy);
}

TEST(GpuTraining, SmoothsLabelsAndWeighsClassesAsTheCpuDoes) {
  const StrictMachine machine;
  expect_weighted_training_as_on_the_cpu(2, Loss::binary_cross_entropy);
  expect_weighted_training_as_on_the_cpu(3, Loss::cross_entropy);
  // From 32 classes on, a warp takes each example.
  expect_weighted_training_as_on_the_cpu(40, Loss::cross_entropy);
}

}  // namespace
}  // namespace headrace::testing
