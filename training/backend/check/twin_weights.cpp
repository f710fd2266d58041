#include "training/backend/check/twin_weights.h"

#include <cmath>
#include <utility>
#include <variant>

namespace headrace::detail::check {

TwinWeights::TwinWeights(Trial& trial, const UpdateRule& rule, Operand weights) : rule_(rule) {
  const Matrix shape = weights.matrix;
  trainable_.weights = weights.data();
  arrays_.push_back(std::move(weights));
  const std::size_t states = std::visit([](const auto& chosen) { return chosen.states(); }, rule);
  for (std::size_t state = 0; state < states; ++state) {
    // Far from where a rule divides by nearly nothing.
    std::vector<float> values = trial.noise(shape.rows * shape.columns, 0.35F, 0.5F);
    arrays_.push_back(trial.operand(shape.rows, shape.columns, std::move(values)));
    trainable_.states[state] = arrays_.back().data();
  }
}

void TwinWeights::update_on_host(std::size_t place, float gradient) {
  State state{};
  for (std::size_t each = 1; each < arrays_.size(); ++each) {
    state[each - 1] = arrays_[each].values[place];
  }
  std::visit([&](const auto& rule) { rule(arrays_[0].values[place], gradient, state); }, rule_);
  for (std::size_t each = 1; each < arrays_.size(); ++each) {
    arrays_[each].values[place] = state[each - 1];
  }
}

void TwinWeights::expect_alike(Trial& trial, std::string_view what) const {
  for (const Operand& array : arrays_) expect_updated(trial, what, array);
}

void expect_updated(Trial& trial, std::string_view what, const Operand& array) {
  trial.expect(what, array, [&](std::size_t row, std::size_t column) {
    return Estimate{array.at(row, column), 2e-6 * (1 + std::abs(array.at(row, column)))};
  });
}

}  // namespace headrace::detail::check
