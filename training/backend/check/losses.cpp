#include <algorithm>
#include <cmath>

#include "training/backend/check/trial.h"

namespace headrace::detail::check {
namespace {

struct LossCase {
  Loss loss;
  std::size_t outputs;
  std::size_t examples;
  bool has_labels;
};

/// A batch's loss, accuracy and gradient as textbooks write them.
class PlainLoss {
 public:
  /// A label stands for a share of 1; under `binary_cross_entropy` it is the one output's target.
  PlainLoss(Loss loss, const Operand& outputs, const SourceView& targets)
      : outputs_(outputs), targets_(targets), slopes_(outputs.values.size()) {
    for (std::size_t example = 0; example < outputs.matrix.columns; ++example) {
      if (loss == Loss::cross_entropy) {
        add_softmax(example);
      } else {
        add_each_output(loss, example);
      }
    }
  }

  const Tally& tally() const { return tally_; }
  double slope(std::size_t row, std::size_t example) const {
    return slopes_[example * rows() + row];
  }

 private:
  std::size_t rows() const { return outputs_.matrix.rows; }

  double target(std::size_t row, std::size_t example) const {
    if (!targets_.values.empty()) return targets_.values[example * rows() + row];
    if (targets_.ids.empty()) return 0;
    return static_cast<std::size_t>(targets_.ids[example]) == (rows() == 1 ? 1 : row) ? 1 : 0;
  }

  void add_softmax(std::size_t example) {
    double powers = 0;
    double shares = 0;
    std::size_t best = 0;
    std::size_t likeliest = 0;
    for (std::size_t row = 0; row < rows(); ++row) {
      powers += std::exp(double{outputs_.at(row, example)});
      shares += target(row, example);
      if (outputs_.at(row, example) > outputs_.at(best, example)) best = row;
      if (target(row, example) > target(likeliest, example)) likeliest = row;
    }
    for (std::size_t row = 0; row < rows(); ++row) {
      const double probability = std::exp(double{outputs_.at(row, example)}) / powers;
      tally_.loss -= target(row, example) * std::log(probability);
      slopes_[example * rows() + row] = shares * probability - target(row, example);
    }
    tally_.correct += best == likeliest ? 1 : 0;
  }

  void add_each_output(Loss loss, std::size_t example) {
    for (std::size_t row = 0; row < rows(); ++row) {
      const auto [value, slope] = of_output(loss, outputs_.at(row, example), target(row, example));
      tally_.loss += value / rows();
      slopes_[example * rows() + row] = slope / rows();
    }
    tally_.correct += (outputs_.at(0, example) > 0) == (target(0, example) == 1) ? 1 : 0;
  }

  static std::pair<double, double> of_output(Loss loss, double output, double wanted) {
    const double error = output - wanted;
    if (loss == Loss::mean) return {output, 1};
    if (loss == Loss::mse) return {error * error, 2 * error};
    if (loss == Loss::mae) return {std::abs(error), (error > 0 ? 1 : 0) - (error < 0 ? 1 : 0)};
    const double chance = 1 / (1 + std::exp(-output));
    return {-wanted * std::log(chance) - (1 - wanted) * std::log(1 - chance), chance - wanted};
  }

  const Operand& outputs_;
  SourceView targets_;
  std::vector<double> slopes_;
  Tally tally_;
};

void check_loss(Trial& trial, LossCase each) {
  const std::size_t count = each.outputs * each.examples;
  std::vector<float> scores = trial.noise(count, -8, 8);
  // Few distinct scores make for ties, of which the first must win.
  for (float& score : scores) score = std::round(score * 2) / 2;
  std::vector<std::int64_t> labels(each.has_labels ? each.examples : 0);
  for (std::size_t example = 0; example < labels.size(); ++example) {
    labels[example] = trial.below(std::max<std::size_t>(each.outputs, 2));
    if (example % 2 == 0) scores[labels[example] % each.outputs * each.examples + example] = 8;
  }
  const bool has_values = !each.has_labels && each.loss != Loss::mean;
  const std::vector<float> values =
      trial.noise(has_values ? count : 0, 0, 2.0F / (each.outputs + 1));
  const Operand outputs = trial.operand(each.outputs, each.examples, scores);
  const Operand gradient = trial.operand(each.outputs, each.examples);
  BatchView batch{.examples = each.examples, .targets = {values, labels}};
  const PlainLoss plain(each.loss, outputs, batch.targets);

  trial.backend().load({&batch, 1});
  trial.backend().loss(each.loss, outputs.matrix, batch.targets, 0.5, gradient.matrix);
  trial.backend().wait();
  const Tally tally = trial.backend().take_tally();
  trial.expect("the summed loss", tally.loss, {plain.tally().loss, 2e-6 * each.examples});
  trial.expect("the count of examples", tally.examples, {static_cast<double>(each.examples)});
  if (each.has_labels || each.loss == Loss::cross_entropy) {
    trial.expect("the count of correct examples", tally.correct,
                 {static_cast<double>(plain.tally().correct)});
  }
  trial.expect("the loss's gradient", gradient, [&](std::size_t row, std::size_t example) {
    const double slope = 0.5 * plain.slope(row, example);
    return Estimate{slope, 1e-6 * (1 + std::abs(slope))};
  });
}

/// Only a back end that queues its work must keep a bad loss from the weights by itself.
void check_halting(Trial& trial) {
  Backend& backend = trial.backend();
  if (backend.device().starts_with("cpu")) return;
  const Operand output = trial.operand(1, 1, {std::nanf("")});
  const Operand gradient = trial.operand(1, 1);
  const Operand weight = trial.operand(1, 1, {1});
  const Operand step = trial.operand(1, 1, {0.25F});
  const auto only_row = backend.allocate<std::int64_t>(1);
  const auto update = [&] {
    const SgdRule rule({.learning_rate = 1}, {});
    backend.update(rule, step.data(), 1, {weight.data()});
    backend.update_rows(rule, {only_row.get(), step.data(), 1, 1}, {weight.data()});
  };
  backend.loss(Loss::mean, output.matrix, {}, 1, gradient.matrix);
  update();
  trial.expect("a weight after a bad loss", weight, [](auto, auto) { return Estimate{1}; });
  trial.expect("whether a bad loss is told", std::isnan(backend.take_tally().loss) ? 1 : 0, {1});
  update();
  trial.expect("a weight after that is told", weight, [](auto, auto) { return Estimate{0.5}; });
}

}  // namespace

void check_losses(Trial& trial) {
  for (const LossCase each : trial.cases<LossCase>({{Loss::cross_entropy, 2, 1, true},
                                                    {Loss::cross_entropy, 10, 300, true},
                                                    {Loss::cross_entropy, 31, 9, false},
                                                    {Loss::cross_entropy, 32, 9, false},
                                                    {Loss::cross_entropy, 100, 70, true},
                                                    {Loss::binary_cross_entropy, 1, 70, true},
                                                    {Loss::binary_cross_entropy, 3, 70, false},
                                                    {Loss::mse, 3, 70, false},
                                                    {Loss::mae, 1, 70, false},
                                                    {Loss::mean, 2, 70, false}},
                                                   {{Loss::cross_entropy, 2, 400000, true},
                                                    {Loss::cross_entropy, 1000, 256, false},
                                                    {Loss::cross_entropy, 40, 12000, true}})) {
    check_loss(trial, each);
  }
  check_halting(trial);
}

}  // namespace headrace::detail::check
