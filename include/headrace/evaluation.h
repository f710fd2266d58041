#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

/// How well a model tells one class from the others. A share of no examples counts as 0.
struct ClassFigures {
  std::string name{};
  /// The share of the examples predicted as this class that belong to it.
  double precision = 0;
  /// The share of its examples that are predicted as it.
  double recall = 0;
  /// The harmonic mean of precision and recall.
  double f1 = 0;
  /// How many examples belong to it.
  std::size_t support = 0;
};

/// How many examples of the class numbered `actual` were predicted as the one numbered `predicted`.
struct ConfusionCell {
  std::size_t actual = 0;
  std::size_t predicted = 0;
  std::size_t count = 0;

  friend bool operator==(const ConfusionCell& left, const ConfusionCell& right) = default;
};

/// What `Trainer::evaluate` measured. Figures that do not apply are absent or empty. An
/// example whose target is shares belongs to the class with the largest, and the lower class number
/// wins any tie.
struct Evaluation {
  /// The mean over the examples, without label smoothing or class weights.
  double loss = 0;
  std::size_t examples = 0;
  /// The share of examples whose own class scores highest, where targets are classes.
  std::optional<double> accuracy{};
  /// The area under the ROC curve, where there are two classes and both occur.
  std::optional<double> auc{};
  /// At `k - 1`, the share of examples whose own class is among the `k` that score highest, for `k`
  /// up to 10 or the number of classes.
  std::vector<double> top_k_accuracy{};
  /// The mean F1 of the classes that occur or are predicted.
  std::optional<double> macro_f1{};
  /// Each class's figures, in label order.
  std::vector<ClassFigures> classes{};
  /// The cells of the confusion matrix that are not zero, row by row.
  std::vector<ConfusionCell> confusion{};
  /// Under the losses `mse` and `mae`: the root of the mean squared error and the mean absolute
  /// error, in the units that the targets had before any `StandardizeTargets`.
  std::optional<double> rmse{};
  std::optional<double> mae{};
  /// Under `mse` and `mae`: the share of the targets' variance that the model explains. It is the
  /// mean over the outputs whose targets vary, and absent if none does.
  std::optional<double> r2{};
};

/// A figure of an evaluation that is a single number.
struct Metric {
  /// For programs, as in "macro_f1".
  std::string name{};
  /// For people, as in "macro F1".
  std::string label{};
  double value = 0;
};

/// Those that apply of "loss", "accuracy", "auc", "top_5_accuracy" (with over five classes),
/// "macro_f1", "rmse", "mae" and "r2".
std::vector<Metric> metrics_of(const Evaluation& evaluation);

/// A report for a terminal: the metrics, each class's figures and the confusion matrix. With over
/// 20 classes, it has only the worst of them and the commonest mistakes.
std::string to_string(const Evaluation& evaluation, std::string_view loss_label = "loss");

}  // namespace headrace
