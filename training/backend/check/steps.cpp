#include <algorithm>
#include <cmath>
#include <map>

#include "training/backend/check/bare_network.h"

namespace headrace::detail::check {
namespace {

using Doubles = std::vector<double>;

/// Each weight's place, and the sum of its gradients.
using PlainGradient = std::map<std::size_t, double>;

Doubles plain_layer(const Operand& weight, const Operand& bias, const Doubles& input,
                    bool has_relu) {
  Doubles output(bias.values.begin(), bias.values.end());
  for (std::size_t row = 0; row < output.size(); ++row) {
    for (std::size_t each = 0; each < input.size(); ++each) {
      output[row] += weight.at(row, each) * input[each];
    }
    if (has_relu) output[row] = std::max(output[row], 0.0);
  }
  return output;
}

/// Adds to the parameters' gradients, and returns that of the sums whose ReLU gave `input`.
Doubles plain_backward(const Operand& weight, const Doubles& input, const Doubles& slopes,
                       PlainGradient& by_weight, PlainGradient& by_bias) {
  Doubles earlier(input.size());
  for (std::size_t row = 0; row < slopes.size(); ++row) {
    by_bias[row] += slopes[row];
    for (std::size_t each = 0; each < input.size(); ++each) {
      by_weight[row * input.size() + each] += slopes[row] * input[each];
      if (input[each] > 0) earlier[each] += slopes[row] * weight.at(row, each);
    }
  }
  return earlier;
}

/// Turns scores into the gradient of `scale` times their cross-entropy, and returns the latter.
double plain_cross_entropy(Doubles& scores, std::size_t label, double scale) {
  double powers = 0;
  for (const double score : scores) powers += std::exp(score);
  const double loss = std::log(powers) - scores[label];
  for (std::size_t row = 0; row < scores.size(); ++row) {
    scores[row] = scale * (std::exp(scores[row]) / powers - (row == label ? 1 : 0));
  }
  return loss;
}

void apply_on_host(const PlainGradient& gradient, TwinWeights& weights) {
  for (const auto& [place, value] : gradient) weights.update_on_host(place, value);
}

}  // namespace

double BareNetwork::step_on_host(const BareBatch& batch) {
  const std::size_t width = batch.features.size() / shape_.examples;
  std::vector<PlainGradient> by_weight(layers_.size());
  std::vector<PlainGradient> by_bias(layers_.size());
  PlainGradient by_table;
  double loss = 0;
  for (std::size_t example = 0; example < shape_.examples; ++example) {
    const auto features = std::span(batch.features).subspan(example * width, width);
    const auto ids =
        std::span(batch.ids).subspan(example * shape_.ids_an_example, shape_.ids_an_example);
    std::vector<Doubles> values = {{features.begin(), features.end()}};
    for (const BareLayer& layer : layers_) {
      values.push_back(plain_layer(layer.weight.weights(), layer.bias.weights(), values.back(),
                                   &layer != &layers_.back()));
    }
    Doubles slopes = layers_.empty() ? Doubles(shape_.classes()) : values.back();
    for (std::size_t row = 0; row < slopes.size(); ++row) {
      for (const std::size_t id : ids) slopes[row] += table_->weights().at(id, row);
    }
    loss += plain_cross_entropy(slopes, batch.labels[example], 1.0 / shape_.examples);
    for (std::size_t row = 0; row < slopes.size(); ++row) {
      for (const std::size_t id : ids) by_table[id * slopes.size() + row] += slopes[row];
    }
    for (std::size_t place = layers_.size(); place-- > 0;) {
      slopes = plain_backward(layers_[place].weight.weights(), values[place], slopes,
                              by_weight[place], by_bias[place]);
    }
  }
  for (std::size_t place = 0; place < layers_.size(); ++place) {
    apply_on_host(by_weight[place], layers_[place].weight);
    apply_on_host(by_bias[place], layers_[place].bias);
  }
  if (table_) apply_on_host(by_table, *table_);
  return loss;
}

/// Nothing waits between the steps, so a GPU's copies and kernels overlap as they do in training.
void check_steps(Trial& trial) {
  constexpr std::size_t steps = 8;
  for (const BareShape& shape :
       {BareShape{{7, 9, 5, 3}, 10, 20, 3}, BareShape{{4, 2}, 3}, BareShape{{2}, 20, 100, 5}}) {
    BareNetwork network(trial, shape);
    std::vector<BareBatch> batches;
    while (batches.size() < steps) batches.emplace_back(trial, shape);
    for (const BareBatch& batch : batches) network.step(batch);
    double loss = 0;
    for (const BareBatch& batch : batches) loss += network.step_on_host(batch);
    network.expect_alike();
    trial.expect("the steps' loss", trial.backend().take_tally().loss, {loss, 2e-6 * loss});
  }
}

}  // namespace headrace::detail::check
