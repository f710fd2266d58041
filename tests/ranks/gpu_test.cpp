// Ranks on emulated GPUs.

#include <cmath>

#include "tests/cuda/cases/strict_machine.h"
#include "tests/training/examples.h"

namespace headrace::testing {
namespace {

Trainer wide_deep_on(const std::string& device, const Ranks& ranks) {
  return {WideDeep({6}, {.dropout = 0.3}),
          table_schema(),
          {.optimizer = Adam({.learning_rate = 0.05, .epsilon = 1e-4}),
           .groups = {{"wide", Ftrl({.learning_rate = 0.1})}},
           .max_gradient_norm = 0.2,
           .device = device,
           .ranks = ranks}};
}

TEST(GpuRanks, TakeTheUsableGpusInTurnUnlessOneIsNamed) {
  const Ranks ranks = Ranks::join();
  const auto chosen = [&](const char* device) {
    return wide_deep_on(device, ranks).describe()[0].device;
  };
  {
    const StrictMachine machine({.gpus = {80, 61, 90}});
    EXPECT_EQ(chosen("auto"), ranks.rank() == 1 ? "cuda:2" : "cuda:0");
    EXPECT_EQ(chosen("cuda"), chosen("auto"));
    EXPECT_EQ(chosen("cuda:2"), "cuda:2");
  }
  const StrictMachine machine({.gpus = {}});
  EXPECT_EQ(chosen("auto"), "cpu");
  EXPECT_ERROR(Error, "shows no GPU", chosen("cuda"));
}

TEST(GpuRanks, BesideACpuGiveTheWeightsOfOneProcessAlsoAfterALossThatIsNotFinite) {
  const Ranks ranks = Ranks::join();
  const std::size_t rank = ranks.rank();
  const StrictMachine machine;
  Trainer joint = wide_deep_on(rank == 0 ? "cpu" : "cuda", ranks);
  Trainer alone = wide_deep_on("cpu", {});
  for (const auto& cuts : {std::array{0, 4, 8, 12}, {12, 13, 13, 22}, {22, 22, 27, 28}}) {
    std::vector<Source> sources = table_batch(0, 1).sources();
    if (rank == 2) sources[0].data = Tensor(std::vector<float>(3, INFINITY), {1, 3});
    EXPECT_ERROR(Error, "not finite", joint.step(Batch(sources)));
    joint.step(table_batch(cuts[rank], cuts[rank + 1]));
    alone.step(table_batch(cuts.front(), cuts.back()));
  }
  for (const std::string& name : alone.parameter_names()) {
    const std::vector<float> expected = floats_of(alone.parameter(name));
    EXPECT_THAT(floats_of(joint.parameter(name)),
                ::testing::Pointwise(::testing::FloatNear(1e-5), expected))
        << name;
  }
  EXPECT_NEAR(joint.take_loss().value_or(0), alone.take_loss().value_or(1), 1e-6);
  EXPECT_NEAR(joint.evaluate(table_batch(5 * rank, 5 * rank + 5)).loss,
              alone.evaluate(table_batch(0, 15)).loss, 1e-6);
}

}  // namespace
}  // namespace headrace::testing
