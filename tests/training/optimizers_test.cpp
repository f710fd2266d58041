#include <cmath>

#include "tests/support/errors.h"
#include "tests/support/instruction_sets.h"
#include "tests/training/examples.h"
#include "tests/training/loaded_weights.h"
#include "tests/training/recorded_steps.h"
#include "training/backend/cpu/cpu_backend.h"

namespace headrace::detail {
namespace {

using testing::Labels;

TEST(Optimizers, TakeTheStepsRecordedFromPyTorchAndTensorFlow) {
  testing::on_each_instruction_set([] { expect_recorded_steps(*make_cpu_backend(2)); });
}

/// One weight under a rule as its framework's manual writes it, in double.
struct PlainWeight {
  double value = 0;
  double first = 0;
  double second = 0;
  double third = 0;

  void sgd(double gradient) {
    gradient += 0.1 * value;
    first = 0.5 * first + gradient;
    value -= 0.2 * (gradient + 0.5 * first);
  }

  void adagrad(double gradient) {
    gradient += 0.1 * value;
    first += gradient * gradient;
    value -= 0.2 * gradient / (std::sqrt(0.3 + first) + 0.05);
  }

  void rms_prop(double gradient, double momentum, bool centered) {
    gradient += 0.1 * value;
    first = 0.8 * first + 0.2 * gradient * gradient;
    if (centered) second = 0.8 * second + 0.2 * gradient;
    third = momentum * third + gradient / (std::sqrt(first - second * second) + 0.05);
    value -= 0.2 * third;
  }

  void adam(double gradient, int step, bool is_sparse) {
    first = 0.7 * first + 0.3 * gradient;
    second = 0.8 * second + 0.2 * gradient * gradient;
    const double correction = std::sqrt(1 - std::pow(0.8, step));
    const double spread =
        is_sparse ? (std::sqrt(second) + 0.05) / correction : std::sqrt(second) / correction + 0.05;
    value -= 0.2 * first / (1 - std::pow(0.7, step)) / spread;
  }

  void ftrl(double gradient, double power) {
    const double before = std::pow(0.3 + first, power);
    first += gradient * gradient;
    const double after = std::pow(0.3 + first, power);
    second += gradient + 2 * 0.15 * value - (after - before) / 0.2 * value;
    const double excess = std::copysign(std::max(std::abs(second) - 0.4, 0.0), second);
    value = -excess / ((0.7 + after) / 0.2 + 2 * 0.6);
  }
};

struct PlainCase {
  Optimizer optimizer;
  void (*step)(PlainWeight& weight, double gradient, int step, bool is_sparse);
};

std::vector<PlainCase> plain_cases() {
  using Weight = PlainWeight&;
  const auto ftrl = [](double power) { return Ftrl({0.2, 0.4, 0.6, 0.15, 0.7, power, 0.3}); };
  return {
      {Sgd({0.2, 0.5, 0.1, true}), [](Weight w, double g, int, bool) { w.sgd(g); }},
      {Adagrad({0.2, 0.3, 0.05, 0.1}), [](Weight w, double g, int, bool) { w.adagrad(g); }},
      {RmsProp({0.2, 0.8, 0.05, 0.1}),
       [](Weight w, double g, int, bool) { w.rms_prop(g, 0, false); }},
      {RmsProp({0.2, 0.8, 0.05, 0.1, 0.5}),
       [](Weight w, double g, int, bool) { w.rms_prop(g, 0.5, false); }},
      {RmsProp({0.2, 0.8, 0.05, 0.1, 0.5, true}),
       [](Weight w, double g, int, bool) { w.rms_prop(g, 0.5, true); }},
      {Adam({0.2, 0.7, 0.8, 0.05, 0.1}),
       [](Weight w, double g, int step, bool sparse) { w.adam(g + 0.1 * w.value, step, sparse); }},
      {AdamW({0.2, 0.7, 0.8, 0.05, 0.1}),
       [](Weight w, double g, int step, bool sparse) {
         w.value *= 1 - 0.2 * 0.1;
         w.adam(g, step, sparse);
       }},
      {ftrl(-0.5), [](Weight w, double g, int, bool) { w.ftrl(g, 0.5); }},
      {ftrl(-0.8), [](Weight w, double g, int, bool) { w.ftrl(g, 0.8); }},
  };
}

/// A sparse step draws as many rows as there are, so some come twice and some not at all.
void expect_plain_steps(const PlainCase& plain, std::int64_t rows, std::int64_t width,
                        bool is_sparse) {
  const std::vector<float> initial = testing::noise(rows * width, 0);
  const auto backend = make_cpu_backend(2);
  DrivenParameter parameter(*backend, plain.optimizer, initial, width, is_sparse);
  std::vector<PlainWeight> expected;
  expected.reserve(initial.size());
  for (const float value : initial) expected.push_back({value});
  for (int step = 1; step <= 3; ++step) {
    const std::vector<float> gradient = testing::noise(initial.size(), step);
    Random random(step, "rows", {});
    Labels drawn;
    std::vector<double> sums(initial.size());
    std::vector<char> is_drawn(rows);
    for (std::int64_t entry = 0; entry < rows; ++entry) {
      const std::int64_t row = drawn.emplace_back(is_sparse ? random.integer(0, rows - 1) : entry);
      is_drawn[row] = 1;
      for (std::int64_t column = 0; column < width; ++column) {
        sums[row * width + column] += gradient[entry * width + column];
      }
    }
    const std::vector<float>& weights = parameter.step(gradient, drawn);
    double worst = 0;
    for (std::size_t place = 0; place < weights.size(); ++place) {
      if (is_drawn[place / width] != 0) plain.step(expected[place], sums[place], step, is_sparse);
      const double error = std::abs(weights[place] - expected[place].value);
      if (!(error <= worst)) worst = error;
    }
    ASSERT_LT(worst, 3e-6) << to_string(plain.optimizer) << ", width " << width << ", sparse "
                           << is_sparse << ", step " << step;
  }
}

TEST(Optimizers, FollowTheirFormulasWithEveryOptionSet) {
  testing::on_each_instruction_set([] {
    for (const PlainCase& plain : plain_cases()) {
      expect_plain_steps(plain, 7, 11, false);
      expect_plain_steps(plain, 30, 3, true);
    }
  });
}

TEST(Optimizers, SparseStepsSumRepeatedRowsAndLeaveTheOthersAtAnyWidth) {
  // The first is shared between threads; the others take each way through the rows.
  for (const auto& [rows, width] :
       {std::pair{7000, 1}, {400, 2}, {50, 5}, {50, 6}, {20, 64}, {9, 65}}) {
    expect_plain_steps(plain_cases()[4], rows, width, true);
  }
}

TEST(Optimizers, GoOnFromLoadedWeights) {
  testing::expect_loaded_weights_to_last("cpu");
}

TEST(Optimizers, FtrlKeepsTheInitialWeightsOfDeepLayersButNotOfALinearPart) {
  const ArrayDataset data({{"features", Tensor(testing::noise(8, 1), {2, 4})},
                           {"targets", Tensor(testing::noise(2, 2), {2})}});
  Loader loader(DataStream(data, SequentialScheme{.batch_size = 2}));
  Trainer trainer(WideDeep({4, 4}), data.schema(), {.optimizer = Ftrl({.learning_rate = 1e-5})});
  const Checkpoint initial = take_checkpoint(trainer, loader);
  trainer.train_epoch(loader);
  for (const auto& [name, before] : initial.weights) {
    const float furthest = testing::largest_difference(trainer.parameter(name), before);
    EXPECT_EQ(furthest < 1e-3, name.starts_with("deep.")) << name << " moved by " << furthest;
  }
}

TEST(Optimizers, FtrlWithoutAnAccumulatorSurvivesGradientsThatSquareToZero) {
  const auto backend = make_cpu_backend(2);
  DrivenParameter parameter(*backend, Ftrl({.initial_accumulator = 0}), {1, 1}, 1, false);
  EXPECT_THAT(parameter.step({0, 1e-25}, {}), ::testing::Each(1));
}

}  // namespace
}  // namespace headrace::detail
