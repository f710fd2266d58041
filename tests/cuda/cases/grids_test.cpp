#include "tests/cuda/cases/strict_machine.h"
#include "tests/training/examples.h"

namespace headrace::testing {
namespace {

TEST(GpuTraining, GivesModelsOnGridsTheCpusWeights) {
  const StrictMachine machine({.order = ThreadOrder::reversed});
  for (const Model& model : {small_mixer(), unfused_grids()}) {
    Trainer on_cpu(model, image_schema(), {.optimizer = Sgd({0.1})});
    Trainer on_gpu(model, image_schema(), {.optimizer = Sgd({0.1}), .device = "cuda:0"});
    for (const Batch& batch : {image_batch(0, 9), image_batch(9, 10)}) {
      on_cpu.step(batch);
      on_gpu.step(batch);
    }
    for (const std::string& name : on_cpu.parameter_names()) {
      EXPECT_THAT(
          floats_of(on_gpu.parameter(name)),
          ::testing::Pointwise(::testing::FloatNear(3e-6), floats_of(on_cpu.parameter(name))))
          << name;
    }
    EXPECT_NEAR(on_gpu.evaluate(image_batch(20, 25)).loss,
                on_cpu.evaluate(image_batch(20, 25)).loss, 3e-6);
  }
}

}  // namespace
}  // namespace headrace::testing
