#include <bit>
#include <cmath>
#include <utility>
#include <variant>

#include "training/backend/check/twin_weights.h"

namespace headrace::detail::check {
namespace {

/// Each rule, with the options that take its other branches.
std::vector<std::pair<std::string, UpdateRule>> rules_to_try() {
  const UpdateStep step{.number = 3};
  return {{"sgd", SgdRule({0.1}, step)},
          {"sgd with momentum", SgdRule({0.1, 0.9, 0.01, true}, step)},
          {"adagrad", AdagradRule({.learning_rate = 0.1, .weight_decay = 0.01}, step)},
          {"rmsprop", RmsPropRule({.momentum = 0.5, .centered = true}, step)},
          {"adam", AdamRule({.learning_rate = 0.1, .weight_decay = 0.01}, step)},
          {"adamw", AdamWRule({.learning_rate = 0.1}, step)},
          {"ftrl", FtrlRule<true>({.l1 = 4, .l2 = 0.1, .l2_shrinkage = 0.1}, step)},
          {"ftrl with a power", FtrlRule<false>({.l1 = 4, .learning_rate_power = -0.3}, step)}};
}

void check_dense_rule(Trial& trial, const std::string& name, const UpdateRule& rule,
                      std::size_t count) {
  TwinWeights weights(trial, rule, trial.operand(1, count));
  const Operand gradient = trial.operand(1, count);
  trial.backend().update(rule, gradient.data(), count, weights.trainable());
  for (std::size_t place = 0; place < count; ++place) {
    weights.update_on_host(place, gradient.values[place]);
  }
  weights.expect_alike(trial, name);
}

/// Every other row is updated, and the last quarter of the entries is padding.
void check_sparse_rule(Trial& trial, const std::string& name, const UpdateRule& rule,
                       std::size_t entries, std::size_t width) {
  TwinWeights table(trial, rule, trial.operand(2 * entries, width));
  const Operand gradient = trial.operand(entries, width);
  std::vector<std::int64_t> rows(entries, RowGradient::no_row);
  for (std::size_t entry = 0; entry < entries - entries / 4; ++entry) {
    rows[entry] = 2 * (entries - entry) - 1;
    for (std::size_t column = 0; column < width; ++column) {
      table.update_on_host(rows[entry] * width + column, gradient.at(entry, column));
    }
  }
  const auto numbers = trial.upload(rows);
  trial.backend().update_rows(rule, {numbers.get(), gradient.data(), entries, width},
                              table.trainable());
  table.expect_alike(trial, "sparse " + name);
}

/// The first and the last of three rows are updated, each beside its states.
void check_interleaved_rule(Trial& trial, const std::string& name, const UpdateRule& rule,
                            std::size_t width) {
  const std::size_t states = std::visit([](const auto& chosen) { return chosen.states(); }, rule);
  const std::size_t stride = std::bit_ceil((states + 1) * width);
  if (states == 0 || stride > trial.backend().widest_interleaved_row()) return;
  Operand table = trial.operand(3, stride, trial.noise(3 * stride, 0.35F, 0.5F));
  const Operand gradient = trial.operand(2, width);
  const std::vector<std::int64_t> rows = {2, 0};
  const auto numbers = trial.upload(rows);
  Trainable trainable{.weights = table.data(), .row_stride = stride};
  for (std::size_t each = 0; each < states; ++each) {
    trainable.states[each] = table.data() + (each + 1) * width;
  }
  trial.backend().update_rows(rule, {numbers.get(), gradient.data(), 2, width}, trainable);
  for (std::size_t place = 0; place < 2 * width; ++place) {
    float* weight = &table.values[rows[place / width] * stride + place % width];
    State state{};
    for (std::size_t each = 0; each < states; ++each) state[each] = weight[(each + 1) * width];
    std::visit([&](const auto& chosen) { chosen(*weight, gradient.values[place], state); }, rule);
    for (std::size_t each = 0; each < states; ++each) weight[(each + 1) * width] = state[each];
  }
  expect_updated(trial, "interleaved " + name, table);
}

void check_scaling(Trial& trial, const std::vector<std::size_t>& sizes) {
  std::vector<Operand> arrays;
  std::vector<std::span<float>> gradients;
  double squares = 0;
  for (const std::size_t size : sizes) {
    arrays.push_back(trial.operand(1, size));
    gradients.emplace_back(arrays.back().data(), size);
    for (const double value : arrays.back().values) squares += value * value;
  }
  const auto expect_scaled = [&](std::string_view what, double factor) {
    for (const Operand& array : arrays) {
      trial.expect(what, array, [&](std::size_t row, std::size_t column) {
        return Estimate{factor * array.at(row, column), 3e-7};
      });
    }
  };
  const double norm = std::sqrt(squares);
  trial.expect("sum_of_squares", trial.backend().sum_of_squares(gradients),
               {squares, 1e-10 * squares});
  trial.backend().clip(gradients, 2 * norm + 1);
  expect_scaled("a gradient within the norm", 1);
  trial.backend().clip(gradients, norm / 4);
  expect_scaled("clip", 0.25);
  trial.backend().scale(gradients, 2);
  expect_scaled("scale", 0.5);
}

}  // namespace

void check_clipping(Trial& trial) {
  using Sizes = std::vector<std::size_t>;
  for (const Sizes& sizes :
       trial.cases<Sizes>({{}, {70, 0, 1, 3000}, Sizes(19, 20)}, {{9, 900000}})) {
    check_scaling(trial, sizes);
  }
}

void check_optimizers(Trial& trial) {
  for (const auto& [name, rule] : rules_to_try()) {
    for (const std::size_t count : trial.cases<std::size_t>({1, 2400}, {400000})) {
      check_dense_rule(trial, name, rule, count);
      check_sparse_rule(trial, name, rule, count / 3, 3);
    }
    check_sparse_rule(trial, name, rule, 40, 1);
    check_sparse_rule(trial, name, rule, 5, 70);
    for (const std::size_t width : {1, 2, 3}) check_interleaved_rule(trial, name, rule, width);
  }
}

}  // namespace headrace::detail::check
