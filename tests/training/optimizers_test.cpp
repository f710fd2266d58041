#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include <nlohmann/json.hpp>

#include "src/core/access.h"
#include "tests/support/errors.h"
#include "tests/support/instruction_sets.h"
#include "tests/training/examples.h"
#include "training/cpu/cpu_backend.h"
#include "training/parameter.h"

namespace headrace::detail {
namespace {

using testing::Labels;

/// One parameter, which takes the gradients that a test gives it.
class DrivenParameter {
 public:
  DrivenParameter(const Optimizer& optimizer, const std::vector<float>& initial, std::int64_t width,
                  bool is_sparse)
      : parameter_({.shape = {std::ssize(initial) / width, width},
                    .is_table = is_sparse,
                    .is_sparse = is_sparse},
                   {Access::impl(optimizer)}, *backend_, 1),
        weights_(initial) {
    parameter_.weights().upload(initial);
  }

  /// Returns the weights after it. `rows` are for a sparse parameter.
  const std::vector<float>& step(const std::vector<float>& gradient, const Labels& rows) {
    if (parameter_.spec().is_sparse) {
      const RowGradient place = parameter_.next_rows(rows.size());
      std::ranges::copy(rows, place.rows);
      backend_->upload(gradient, place.values);
    } else {
      backend_->upload(gradient, parameter_.next_gradient().values);
    }
    parameter_.complete_gradient();
    parameter_.update({++steps_});
    parameter_.weights().download(weights_);
    return weights_;
  }

 private:
  std::unique_ptr<Backend> backend_ = make_cpu_backend(2);
  Parameter parameter_;
  std::vector<float> weights_;
  std::uint64_t steps_ = 0;
};

/// A recorded case's optimizer, from its framework's names.
Optimizer optimizer_of(const nlohmann::json& recorded) {
  const std::map<std::string, std::string> ours = {
      {"SGD", "sgd"},
      {"Adagrad", "adagrad"},
      {"RMSprop", "rmsprop"},
      {"Adam", "adam"},
      {"SparseAdam", "adam"},
      {"AdamW", "adamw"},
      {"FtrlOptimizer", "ftrl"},
      {"learning_rate", "lr"},
      {"learning_rate_power", "lr_power"},
      {"initial_accumulator_value", "initial_accumulator"},
      {"l1_regularization_strength", "l1"},
      {"l2_regularization_strength", "l2"},
      {"l2_shrinkage_regularization_strength", "l2_shrinkage"}};
  std::string arguments;
  for (const auto& [name, value] : recorded["options"].items()) {
    if (!arguments.empty()) arguments += ", ";
    arguments += name == "betas"
                     ? "beta1=" + value[0].dump() + ", beta2=" + value[1].dump()
                     : (ours.contains(name) ? ours.at(name) : name) + "=" + value.dump();
  }
  return parse_optimizer(ours.at(recorded["optimizer"]) + "(" + arguments + ")");
}

void expect_recorded_steps(const nlohmann::json& file, const nlohmann::json& recorded) {
  const bool is_sparse = recorded["sparse"];
  DrivenParameter parameter(optimizer_of(recorded), file["initial_weights"], file["shape"][1],
                            is_sparse);
  std::size_t step = 0;
  for (const std::vector<float> expected : recorded["weights_after_each_step"]) {
    const nlohmann::json& sparse = file["sparse_gradients"][step];
    const std::vector<float>& weights = parameter.step(
        is_sparse ? sparse["values"] : file["dense_gradients"][step], sparse["rows"]);
    ++step;
    // Two units in the last place of the largest weights.
    EXPECT_THAT(weights, ::testing::Pointwise(::testing::FloatNear(5e-7), expected))
        << to_string(optimizer_of(recorded)) << (is_sparse ? ", sparse" : "") << ", step " << step;
    for (std::size_t place = 0; place < weights.size(); ++place) {
      EXPECT_EQ(weights[place] == 0, expected[place] == 0) << place;
    }
  }
  EXPECT_GT(step, 0U);
}

TEST(Optimizers, TakeTheStepsRecordedFromPyTorchAndTensorFlow) {
  const char* data = std::getenv("HEADRACE_TEST_DATA");  // NOLINT(concurrency-mt-unsafe)
  const auto folder = std::filesystem::path(data != nullptr ? data : "") / "../reference";
  if (data == nullptr || !exists(folder)) GTEST_SKIP() << "no reference beside HEADRACE_TEST_DATA";
  for (const char* name : {"optimizers-pytorch.json", "optimizers-tensorflow.json"}) {
    const auto file = nlohmann::json::parse(std::ifstream(folder / name));
    EXPECT_FALSE(file["cases"].empty());
    testing::on_each_instruction_set([&] {
      for (const nlohmann::json& recorded : file["cases"]) expect_recorded_steps(file, recorded);
    });
  }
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
  DrivenParameter parameter(plain.optimizer, initial, width, is_sparse);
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

TEST(Optimizers, FtrlWithoutAnAccumulatorSurvivesGradientsThatSquareToZero) {
  DrivenParameter parameter(Ftrl({.initial_accumulator = 0}), {1, 1}, 1, false);
  EXPECT_THAT(parameter.step({0, 1e-25}, {}), ::testing::Each(0));
}

}  // namespace
}  // namespace headrace::detail
