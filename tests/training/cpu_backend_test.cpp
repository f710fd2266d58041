#include "training/backend/cpu/cpu_backend.h"

#include <cmath>
#include <fstream>
#include <iterator>
#include <limits>
#include <sstream>

#include <hwy/targets.h>

#include "headrace/random.h"
#include "src/base/core/access.h"
#include "tests/support/errors.h"
#include "tests/training/noise.h"

namespace headrace::detail {
namespace {

using ::testing::Each;
using ::testing::FloatNear;
using ::testing::Pointwise;

/// A row-major matrix without slack, so that AddressSanitizer sees any overrun.
struct Dense {
  Dense(std::size_t rows, std::size_t columns, std::uint64_t seed)
      : values(testing::noise(rows * columns, seed)),
        view(Matrix::row_major(values.data(), rows, columns)) {}
  Dense(const Dense&) = delete;

  std::vector<float> values;
  Matrix view;
};

struct Size {
  std::size_t outputs;
  std::size_t inputs;
  std::size_t examples;
};

// Either side of a vector, a tile, a panel, a block of rows and a block of terms; the last is large
// enough to be shared between threads.
constexpr auto sizes = std::to_array<Size>({{1, 1, 1},
                                            {5, 3, 2},
                                            {6, 16, 16},
                                            {7, 33, 47},
                                            {49, 17, 65},
                                            {3, 5, 515},
                                            {515, 2, 3},
                                            {19, 530, 130}});

/// Expects `actual` to be the product with `finish(sum, row, column)` applied, within the bound on
/// the rounding error of a float sum of that many terms.
template <typename Finish>
void expect_product(ConstMatrix left, ConstMatrix right, ConstMatrix actual, const Finish& finish) {
  for (std::size_t row = 0; row < left.rows; ++row) {
    for (std::size_t column = 0; column < right.columns; ++column) {
      double sum = 0;
      double magnitude = 1;
      for (std::size_t term = 0; term < left.columns; ++term) {
        const double product = double{*left.at(row, term)} * *right.at(term, column);
        sum += product;
        magnitude += std::abs(product);
      }
      const double bound = (left.columns + 1) * magnitude * std::numeric_limits<float>::epsilon();
      ASSERT_NEAR(*actual.at(row, column), finish(sum, row, column), bound)
          << "at " << row << ", " << column << " of " << left.rows << " x " << right.columns;
    }
  }
}

double as_it_is(double sum, std::size_t /*row*/, std::size_t /*column*/) {
  return sum;
}

/// Weights and zeroed states for an optimizer.
struct Weights {
  Weights(std::vector<float> initial, const UpdateRule& rule)
      : values(std::move(initial)),
        states(std::visit([](const auto& chosen) { return chosen.states(); }, rule),
               std::vector<float>(values.size())) {}

  Trainable trainable() {
    Trainable result{values.data()};
    for (std::size_t each = 0; each < states.size(); ++each) {
      result.states[each] = states[each].data();
    }
    return result;
  }

  std::vector<float> values;
  std::vector<std::vector<float>> states;
};

UpdateRule rule_of(std::string_view optimizer, std::uint64_t step) {
  return Access::impl(parse_optimizer(optimizer))->rule({step});
}

std::vector<float> read_numbers(std::istream& file) {
  std::string line;
  while (std::getline(file, line) && line.starts_with('#')) continue;
  std::istringstream numbers(line);
  return {std::istream_iterator<float>(numbers), {}};
}

class CpuBackend : public ::testing::TestWithParam<std::int64_t> {
 protected:
  CpuBackend() {
    hwy::SetSupportedTargetsForTest(GetParam());
    backend = make_cpu_backend(2);
    hwy::SetSupportedTargetsForTest(0);
  }

  std::unique_ptr<Backend> backend;
};

INSTANTIATE_TEST_SUITE_P(InstructionSets, CpuBackend,
                         ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& test) { return hwy::TargetName(test.param); });

TEST_P(CpuBackend, DenseLayersEqualPlainSumsForBothLayoutsOfTheInput) {
  for (const auto [outputs, inputs, examples] : sizes) {
    const Dense weight(outputs, inputs, 1);
    const Dense bias(outputs, 1, 2);
    const Dense hidden(inputs, examples, 3);
    const Dense features(examples, inputs, 4);
    const Dense output(outputs, examples, 5);
    backend->dense(weight.view, hidden.view, {bias.view.data}, output.view);
    expect_product(weight.view, hidden.view, output.view,
                   [&](double sum, auto row, auto) { return sum + bias.values[row]; });
    const Matrix input = features.view.transposed();
    backend->dense(weight.view, input, {bias.view.data, Activation::relu}, output.view);
    expect_product(weight.view, input, output.view, [&](double sum, auto row, auto) {
      return std::max(sum + bias.values[row], 0.0);
    });
  }
}

TEST_P(CpuBackend, InputGradientsEqualPlainSumsWhereTheActivationPassesThem) {
  for (const Size size : sizes) {
    const Dense weight(size.outputs, size.inputs, 1);
    const Dense from(size.outputs, size.examples, 2);
    const Dense input(size.inputs, size.examples, 3);
    const Dense to(size.inputs, size.examples, 4);
    backend->dense_input_gradient(weight.view, from.view, {}, Write::replace, to.view);
    expect_product(weight.view.transposed(), from.view, to.view, as_it_is);
    backend->dense_input_gradient(weight.view, from.view, {Activation::relu, input.view.data},
                                  Write::replace, to.view);
    expect_product(weight.view.transposed(), from.view, to.view,
                   [&](double sum, auto row, auto column) {
                     return *input.view.at(row, column) > 0 ? sum : 0;
                   });
  }
}

TEST_P(CpuBackend, ParameterGradientsEqualPlainSumsForBothLayoutsOfTheInput) {
  for (const auto [outputs, inputs, examples] : sizes) {
    const Dense from(outputs, examples, 1);
    const Dense hidden(inputs, examples, 2);
    const Dense features(examples, inputs, 3);
    const std::vector<float> ones(examples, 1);
    for (const Matrix input : {hidden.view, features.view.transposed()}) {
      const Dense weight(outputs, inputs, 4);
      const Dense bias(outputs, 1, 5);
      backend->dense_weight_gradient(from.view, input, Write::replace, weight.view);
      backend->bias_gradient(from.view, Write::replace, bias.view.data);
      expect_product(from.view, input.transposed(), weight.view, as_it_is);
      expect_product(from.view, {ones.data(), examples, 1, 1}, bias.view, as_it_is);
    }
  }
}

TEST_P(CpuBackend, PassingOverAGradientsZerosChangesNoBit) {
  for (const auto [outputs, inputs, examples] :
       {Size{1, 128, 1}, Size{7, 129, 64}, Size{50, 255, 65}, Size{19, 530, 130},
        Size{100, 1061, 257}}) {
    Dense from(outputs, examples, 1);
    for (float& value : from.values) value = value > 0.6F ? value : -0.0F;
    for (std::size_t row = 0; row < outputs; row += 5)
      std::fill_n(from.view.at(row, 0), examples, 0);
    const Dense input(inputs, examples, 2);
    const Dense sparse(outputs, inputs, 3);
    backend->dense_weight_gradient(from.view, input.view, Write::replace, sparse.view);
    // The forward product always takes every term.
    const Dense whole(outputs, inputs, 4);
    backend->dense(from.view, input.view.transposed(), {}, whole.view);
    EXPECT_EQ(sparse.values, whole.values) << outputs << " x " << inputs;
  }
}

TEST_P(CpuBackend, AFusedUpdateEqualsStoringTheGradientsAndThenUpdating) {
  for (const char* optimizer :
       {"sgd(0.01)", "sgd(0.01, 0.9)", "adam(0.01)", "rmsprop(centered=true)", "ftrl(l1=0.5)"}) {
    for (const auto [outputs, inputs, examples] : {sizes[1], sizes[4], Size{55, 130, 150}}) {
      Weights weight(testing::noise(outputs * inputs, 1), rule_of(optimizer, 1));
      Weights fused_weight = weight;
      const Dense by_weight(outputs, inputs, 3);
      for (const std::uint64_t step : {1, 2}) {
        const UpdateRule rule = rule_of(optimizer, step);
        const Dense from(outputs, examples, 10 + step);
        const Dense input(inputs, examples, 20 + step);
        backend->dense_update(from.view, input.view, rule, fused_weight.trainable());
        backend->dense_weight_gradient(from.view, input.view, Write::replace, by_weight.view);
        backend->update(rule, by_weight.view.data, outputs * inputs, weight.trainable());
      }
      EXPECT_THAT(fused_weight.values, Pointwise(FloatNear(1e-6), weight.values)) << optimizer;
    }
  }
}

TEST_P(CpuBackend, AFusedUpdateOfATableEqualsItsThreeOperations) {
  constexpr std::size_t rows = 20'000;
  Random random(1, "bags", {});
  std::vector<std::int64_t> ids;
  std::vector<std::int64_t> offsets = {0};
  while (ids.size() < 9000) {
    for (std::int64_t left = random.integer(0, 40); left > 0; --left) {
      ids.push_back(random.integer(0, random.integer(0, 1) == 0 ? 9 : rows - 1));
    }
    offsets.push_back(std::ssize(ids));
  }
  const std::vector<float> weights = testing::noise(ids.size(), 2);
  const std::span nine_thousand = std::span(ids).first(9000);
  struct Case {
    SourceView bags;
    Pooling pooling;
    std::size_t width;
    std::size_t outputs;
    std::size_t examples;
  };
  for (const Case& each : {Case{{weights, ids, offsets}, Pooling::mean, 1, 1, offsets.size() - 1},
                           Case{{{}, nine_thousand}, Pooling::sum, 2, 2, 3},
                           Case{{{}, nine_thousand}, Pooling::concat, 3, 27, 1000}}) {
    const UpdateRule rule = rule_of("adagrad(0.1)", 1);
    const Dense from(each.outputs, each.examples, 3);
    const std::size_t count = each.bags.ids.size();
    std::vector<std::int64_t> numbers(count);
    std::vector<float> values(count * each.width);
    const RowGradient room{numbers.data(), values.data(), count, each.width};
    Weights table(testing::noise(rows * each.width, 4), rule);
    Weights fused = table;
    backend->embedding_update(from.view, each.bags, each.pooling, room, rule, fused.trainable());
    EXPECT_NE(fused.values, table.values);
    backend->embedding_gradient(from.view, each.bags, each.pooling, room);
    backend->merge_rows(room);
    backend->update_rows(rule, room, table.trainable());
    EXPECT_EQ(fused.values, table.values) << each.width;
    EXPECT_EQ(fused.states, table.states) << each.width;
  }
}

TEST_P(CpuBackend, OptimizersTakePyTorchsSteps) {
  std::ifstream file(HEADRACE_PYTORCH_STEPS);
  const std::vector<float> initial = read_numbers(file);
  std::array<std::vector<float>, 5> gradients;
  for (std::vector<float>& gradient : gradients) gradient = read_numbers(file);
  int cases = 0;
  for (std::string optimizer; std::getline(file, optimizer); ++cases) {
    Weights weights(initial, rule_of(optimizer, 1));
    for (std::size_t step = 1; step <= gradients.size(); ++step) {
      backend->update(rule_of(optimizer, step), gradients[step - 1].data(), initial.size(),
                      weights.trainable());
      // Two units in the last place of the largest weights.
      EXPECT_THAT(weights.values, Pointwise(FloatNear(5e-7), read_numbers(file)))
          << optimizer << ", step " << step;
    }
  }
  EXPECT_EQ(cases, 5);
}

TEST_P(CpuBackend, ActivationsAndTheirSlopesEqualTheStandardLibrarysFunctions) {
  using Function = double (*)(double);
  const std::array<std::pair<Activation, Function>, 3> cases = {{
      {Activation::tanh, [](double x) { return std::tanh(x); }},
      {Activation::sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {Activation::gelu, [](double x) { return x * std::erfc(-x / std::sqrt(2)) / 2; }},
  }};
  std::vector<float> arguments = {0, 1e-20, -1e-6, 90, -90, 1e4, -1e4, std::nanf("")};
  for (const float value : testing::noise(501, 1)) arguments.push_back(10 * value * value * value);
  for (const auto& [activation, function] : cases) {
    std::vector<float> values = arguments;
    std::vector<float> sums(values.size());
    std::vector<float> slopes(values.size(), 1);
    backend->finish({nullptr, activation, sums.data()},
                    Matrix::row_major(values.data(), 1, values.size()));
    backend->activation_gradient(
        {activation, (slope_needs_sums(activation) ? sums : values).data()},
        Matrix::row_major(slopes.data(), 1, slopes.size()));
    for (std::size_t place = 0; place < values.size(); ++place) {
      const double x = arguments[place];
      ASSERT_EQ(std::isnan(values[place]), std::isnan(x));
      if (std::isnan(x)) continue;
      const double size = activation == Activation::gelu ? x : function(x);
      ASSERT_NEAR(values[place], function(x), 4e-7 * std::abs(size) + 1e-37) << x;
      ASSERT_NEAR(slopes[place], (function(x + 1e-4) - function(x - 1e-4)) / 2e-4, 5e-7) << x;
    }
  }
}

TEST(Memory, MoreThanTheMachineHasIsAnErrorWithTheRemedy) {
  EXPECT_ERROR(Error, "use a smaller model", make_cpu_backend(1)->allocate(std::size_t{1} << 50));
}

TEST(CrossEntropy, StaysExactWherePowersOfTheLogitsWouldOverflow) {
  const auto backend = make_cpu_backend(1);
  const std::vector<float> logits = {1000, -3000, 1000, -1000};
  const std::vector<std::int64_t> labels = {0, 0};
  std::vector<float> gradient(4);
  backend->loss(Loss::cross_entropy, ConstMatrix::row_major(logits.data(), 2, 2), {.ids = labels},
                0.5, Matrix::row_major(gradient.data(), 2, 2));
  const Tally tally = backend->take_tally();
  EXPECT_DOUBLE_EQ(tally.loss, std::log(2) + 2000);
  EXPECT_EQ(tally.correct, 1U);
  EXPECT_THAT(gradient, ::testing::ElementsAre(-0.25, -0.5, 0.25, 0.5));
}

#ifdef __SSE2__
TEST(Denormals, AreFlushedInTheBackEndAndNowhereElse) {
  constexpr std::size_t count = 1 << 18;
  constexpr float smallest = std::numeric_limits<float>::min();
  const UpdateRule rule = SgdRule({.learning_rate = 0.5}, {});
  const std::vector<float> gradient(count, smallest);
  Weights weights(std::vector<float>(count), rule);
  make_cpu_backend(2)->update(rule, gradient.data(), count, weights.trainable());
  EXPECT_THAT(weights.values, Each(0));
  const volatile float value = smallest;
  EXPECT_GT(value / 2, 0);
}
#endif

}  // namespace
}  // namespace headrace::detail
