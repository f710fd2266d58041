#include "src/profile/report/evaluation_facts.h"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "src/base/core/fail.h"

namespace headrace {

std::vector<Metric> metrics_of(const Evaluation& evaluation) {
  std::vector<Metric> metrics;
  const auto add = [&](const char* name, const char* label, std::optional<double> value) {
    if (value) metrics.push_back({name, label, *value});
  };
  add("loss", "loss", evaluation.loss);
  add("accuracy", "accuracy", evaluation.accuracy);
  add("auc", "AUC", evaluation.auc);
  // With five classes or fewer it would always be 1.
  if (evaluation.top_k_accuracy.size() > 5) {
    add("top_5_accuracy", "top-5", evaluation.top_k_accuracy[4]);
  }
  add("macro_f1", "macro F1", evaluation.macro_f1);
  add("rmse", "RMSE", evaluation.rmse);
  add("mae", "MAE", evaluation.mae);
  add("r2", "R2", evaluation.r2);
  return metrics;
}

namespace detail {

std::string value_text(const Metric& metric) {
  const bool has_units = metric.name == "rmse" || metric.name == "mae";
  return has_units ? fmt::format("{:.6g}", metric.value) : fmt::format("{:.4f}", metric.value);
}

void check_confusion(const Evaluation& evaluation) {
  for (const ConfusionCell& cell : evaluation.confusion) {
    const std::size_t highest = std::max(cell.actual, cell.predicted);
    if (highest < evaluation.classes.size()) continue;
    fail<UsageError>("evaluation: its confusion has the class {}, but it lists {} classes", highest,
                     evaluation.classes.size());
  }
}

std::vector<std::vector<std::size_t>> confusion_rows(const Evaluation& evaluation) {
  const std::size_t classes = evaluation.classes.size();
  std::vector<std::vector<std::size_t>> rows(classes, std::vector<std::size_t>(classes));
  for (const auto& [actual, predicted, count] : evaluation.confusion) {
    rows[actual][predicted] = count;
  }
  return rows;
}

std::vector<std::size_t> worst_classes(const Evaluation& evaluation, std::size_t most) {
  const std::vector<ClassFigures>& classes = evaluation.classes;
  std::vector<std::size_t> labels;
  for (std::size_t label = 0; label < classes.size(); ++label) {
    if (classes[label].support > 0) labels.push_back(label);
  }
  std::ranges::stable_sort(labels, {}, [&](std::size_t label) { return classes[label].f1; });
  labels.resize(std::min(most, labels.size()));
  return labels;
}

std::vector<ConfusionCell> commonest_mistakes(const Evaluation& evaluation, std::size_t most) {
  std::vector<ConfusionCell> cells = evaluation.confusion;
  std::erase_if(cells, [](const ConfusionCell& cell) { return cell.actual == cell.predicted; });
  std::ranges::stable_sort(cells, std::greater(), &ConfusionCell::count);
  cells.resize(std::min(most, cells.size()));
  return cells;
}

}  // namespace detail
}  // namespace headrace
