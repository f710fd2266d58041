#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "headrace/loss.h"
#include "training/math/any_device.h"
#include "training/math/matrix.h"

namespace headrace::detail {

/// One example's outputs and targets, and the place for the gradient of `scale` times its loss.
struct LossTerms {
  ConstMatrix outputs{};
  Matrix gradient{};
  std::size_t example = 0;
  float scale = 1;
  /// Its float targets, of which there are `target_count`; or, if there are none, its class.
  const float* targets = nullptr;
  std::size_t target_count = 0;
  std::size_t label = 0;

  HEADRACE_ANY_DEVICE float output(std::size_t row) const { return *outputs.at(row, example); }

  /// A class number counts as a share of 1 for its class.
  HEADRACE_ANY_DEVICE float target(std::size_t place) const {
    if (target_count > 0) return targets[place];
    return place == label ? 1 : 0;
  }

  /// Whether one output stands for the second of two classes.
  HEADRACE_ANY_DEVICE bool has_one_logit() const { return target_count != outputs.rows; }

  /// The class with the largest share, or the first of those.
  HEADRACE_ANY_DEVICE std::size_t likeliest_class() const {
    std::size_t best = label;
    for (std::size_t place = 1; place < target_count; ++place) {
      if (targets[place] > targets[best]) best = place;
    }
    return best;
  }
};

struct ExampleLoss {
  double loss = 0;
  /// Whether its own class scores highest; it means nothing without classes.
  bool is_correct = false;
};

struct SoftmaxSums {
  double powers = 0;
  double shares = 0;
  double shortfall = 0;
};

/// Sums over every `step`-th class from `first`, and leaves their powers in the gradient. With the
/// `largest` logit taken off, no power overflows and the sum of them all is at least 1.
HEADRACE_ANY_DEVICE inline SoftmaxSums sum_softmax(const LossTerms& terms, float largest,
                                                   std::size_t first, std::size_t step) {
  SoftmaxSums sums;
  for (std::size_t row = first; row < terms.outputs.rows; row += step) {
    const float power = std::exp(terms.output(row) - largest);
    *terms.gradient.at(row, terms.example) = power;
    sums.powers += power;
    sums.shares += terms.target(row);
    sums.shortfall += double{terms.target(row)} * (largest - terms.output(row));
  }
  return sums;
}

/// Turns those powers into the gradient, given the sums over all classes, and returns the loss.
HEADRACE_ANY_DEVICE inline double finish_softmax(const LossTerms& terms, const SoftmaxSums& sums,
                                                 std::size_t first, std::size_t step) {
  const double factor = sums.shares / sums.powers;
  for (std::size_t row = first; row < terms.outputs.rows; row += step) {
    float& gradient = *terms.gradient.at(row, terms.example);
    gradient = terms.scale * (gradient * factor - terms.target(row));
  }
  return sums.shares * std::log(sums.powers) + sums.shortfall;
}

HEADRACE_ANY_DEVICE inline ExampleLoss cross_entropy_of(const LossTerms& terms) {
  std::size_t best = 0;
  for (std::size_t row = 1; row < terms.outputs.rows; ++row) {
    if (terms.output(row) > terms.output(best)) best = row;
  }
  const SoftmaxSums sums = sum_softmax(terms, terms.output(best), 0, 1);
  return {finish_softmax(terms, sums, 0, 1), best == terms.likeliest_class()};
}

struct LossAndSlope {
  double loss = 0;
  double slope = 0;
};

/// For the losses that take each output by itself. Under `binary_cross_entropy`, `target` is the
/// share of a yes, and `shares` that of a yes and a no together, which class weights move from 1.
HEADRACE_ANY_DEVICE inline LossAndSlope loss_of_output(Loss loss, double output, double target,
                                                       double shares) {
  const double error = output - target;
  if (loss == Loss::mse) return {error * error, 2 * error};
  if (loss == Loss::mae) return {std::fabs(error), error == 0 ? 0 : std::copysign(1.0, error)};
  if (loss == Loss::mean) return {output, 1};
  const double power = std::exp(-std::fabs(output));
  const double probability = (output < 0 ? power : 1) / (1 + power);
  const double loss_of_no = std::log(1 + power) + (output < 0 ? 0 : output);
  return {shares * loss_of_no - output * target, shares * probability - target};
}

/// Writes the example's column of the gradient.
HEADRACE_ANY_DEVICE inline ExampleLoss loss_of_example(Loss loss, const LossTerms& terms) {
  if (loss == Loss::cross_entropy) return cross_entropy_of(terms);
  const std::size_t first_target = terms.has_one_logit() ? 1 : 0;
  const double shares = terms.has_one_logit() ? double{terms.target(0)} + terms.target(1) : 1;
  const double share = 1.0 / terms.outputs.rows;
  double sum = 0;
  for (std::size_t row = 0; row < terms.outputs.rows; ++row) {
    const LossAndSlope each =
        loss_of_output(loss, terms.output(row), terms.target(first_target + row), shares);
    sum += each.loss;
    *terms.gradient.at(row, terms.example) = terms.scale * share * each.slope;
  }
  return {sum * share, (terms.output(0) > 0) == (terms.likeliest_class() == 1)};
}

}  // namespace headrace::detail
