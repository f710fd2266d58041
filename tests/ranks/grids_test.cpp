// The mixer and batch norms on three ranks.

#include <array>

#include "tests/support/errors.h"
#include "tests/training/examples.h"

namespace headrace::testing {
namespace {

TEST(RanksGrids, AMixerGetsTheWeightsOfOneProcess) {
  const Ranks ranks = Ranks::join();
  Trainer joint(small_mixer(), image_schema(), {.optimizer = Sgd({0.2}), .ranks = ranks});
  Trainer alone(small_mixer(), image_schema(), {.optimizer = Sgd({0.2})});
  for (const auto& cuts : {std::array{0, 4, 8, 12}, {12, 12, 13, 40}}) {
    joint.step(image_batch(cuts[ranks.rank()], cuts[ranks.rank() + 1]));
    alone.step(image_batch(cuts.front(), cuts.back()));
  }
  for (const std::string& name : alone.parameter_names()) {
    EXPECT_THAT(floats_of(joint.parameter(name)),
                ::testing::Pointwise(::testing::FloatNear(2e-6), floats_of(alone.parameter(name))))
        << name;
  }
}

TEST(RanksGrids, ABatchNormAveragesTheRanksStatisticsByTheirExamples) {
  const Ranks ranks = Ranks::join();
  Trainer trainer(parse_model("input(features) | batch_norm(momentum=1, name=n)"),
                  {{{"features", DType::float32, {1}}}}, {.loss = Loss::mean, .ranks = ranks});
  // The means are 1 and 9, and the variances 2 and 6.
  const std::array<std::vector<float>, 3> values = {{{0, 2}, {}, {6, 6, 9, 9, 12, 12, 9}}};
  const std::vector<float>& own = values[ranks.rank()];
  trainer.step(Batch({{"features", Tensor(own, {std::ssize(own), 1})}}));
  EXPECT_NEAR(floats_of(trainer.parameter("n.running_mean"))[0], (2 * 1 + 7 * 9) / 9.0, 1e-5);
  EXPECT_NEAR(floats_of(trainer.parameter("n.running_var"))[0], (2 * 2 + 7 * 6) / 9.0, 1e-5);
}

}  // namespace
}  // namespace headrace::testing
