#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "headrace/printable.h"
#include "src/profile/report/evaluation_facts.h"

// Names come last on their lines, so that neither their length nor their script moves a column.

namespace headrace {
namespace detail {
namespace {

constexpr std::size_t most_classes_in_text = 20;
constexpr std::size_t lines_of_excerpt = 10;

std::string class_lines(const Evaluation& evaluation, const std::vector<std::size_t>& labels) {
  std::string text = "class  precision  recall      F1   support\n";
  for (const std::size_t label : labels) {
    const auto& [name, precision, recall, f1, support] = evaluation.classes[label];
    text += fmt::format("{:>5}{:>11.4f}{:>8.4f}{:>8.4f}{:>10}  {}\n", label, precision, recall, f1,
                        support, printable_text(name));
  }
  return text;
}

std::string matrix_lines(const Evaluation& evaluation) {
  const std::vector<std::vector<std::size_t>> rows = confusion_rows(evaluation);
  std::size_t largest = rows.size() - 1;
  for (const ConfusionCell& cell : evaluation.confusion) largest = std::max(largest, cell.count);
  const std::size_t width = std::to_string(largest).size() + 2;
  std::string text = "confusion: a row for each actual class, a column for each predicted\n     ";
  for (std::size_t label = 0; label < rows.size(); ++label) {
    text += fmt::format("{:>{}}", label, width);
  }
  for (std::size_t label = 0; label < rows.size(); ++label) {
    text += fmt::format("\n{:>5}", label);
    for (const std::size_t count : rows[label]) text += fmt::format("{:>{}}", count, width);
    text += "  " + printable_text(evaluation.classes[label].name);
  }
  return text + '\n';
}

std::string all_classes_text(const Evaluation& evaluation) {
  std::vector<std::size_t> labels(evaluation.classes.size());
  std::iota(labels.begin(), labels.end(), 0);
  return class_lines(evaluation, labels) + '\n' + matrix_lines(evaluation);
}

std::string excerpt_text(const Evaluation& evaluation) {
  const std::vector<ClassFigures>& classes = evaluation.classes;
  std::string text = fmt::format("the lowest F1 of {} classes\n", classes.size());
  text += class_lines(evaluation, worst_classes(evaluation, lines_of_excerpt));
  const std::vector<ConfusionCell> mistakes = commonest_mistakes(evaluation, lines_of_excerpt);
  if (!mistakes.empty()) text += "\nthe commonest mistakes\n";
  for (const auto& [actual, predicted, count] : mistakes) {
    text +=
        fmt::format("{:>5}  '{}' predicted as '{}'\n", count, printable_text(classes[actual].name),
                    printable_text(classes[predicted].name));
  }
  return text;
}

}  // namespace
}  // namespace detail

std::string to_string(const Evaluation& evaluation, std::string_view loss_label) {
  detail::check_confusion(evaluation);
  std::vector<Metric> metrics = metrics_of(evaluation);
  metrics.front().label = loss_label;
  std::string text;
  for (const Metric& metric : metrics) {
    text += fmt::format("{:<12}{}\n", metric.label, detail::value_text(metric));
  }
  if (evaluation.classes.empty()) return text;
  text += '\n';
  const bool are_few = evaluation.classes.size() <= detail::most_classes_in_text;
  return text + (are_few ? detail::all_classes_text(evaluation) : detail::excerpt_text(evaluation));
}

}  // namespace headrace
