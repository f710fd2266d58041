#include "src/profile/report/evaluation_html.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "src/profile/report/evaluation_facts.h"
#include "src/profile/report/html_parts.h"

namespace headrace::detail {
namespace {

constexpr std::size_t most_classes_in_page = 30;
/// Up to this many, the matrix fits in half of the page's width.
constexpr std::size_t most_classes_in_half_page = 10;

std::string metrics_section(const Evaluation& evaluation) {
  std::string html = R"(<div class="metrics">)";
  for (const Metric& metric : metrics_of(evaluation)) {
    html += fmt::format("<p><b>{}</b>{}</p>", value_text(metric), metric.label);
  }
  return section(fmt::format("Evaluation on {} examples", evaluation.examples), html + "</div>",
                 true);
}

std::string class_table(const Evaluation& evaluation, const std::vector<std::size_t>& labels) {
  std::string html =
      R"(<table class="figures"><tr><th>class<th>precision<th>recall<th>F1<th>support</tr>)";
  for (const std::size_t label : labels) {
    const auto& [name, precision, recall, f1, support] = evaluation.classes[label];
    html += fmt::format("<tr>{}<td>{:.4f}<td>{:.4f}<td>{:.4f}<td>{}</tr>", name_cell(name),
                        precision, recall, f1, support);
  }
  return html + "</table>";
}

/// The shade goes by the root of the cell's share of its row, so that rare mistakes still show.
std::string matrix_cell(std::size_t count, std::size_t support, bool is_correct) {
  if (count == 0) return "<td>";
  const double share = static_cast<double>(count) / std::max(support, count);
  return fmt::format(R"html(<td style="background:rgba({},{:.2f})">{})html",
                     is_correct ? "0,114,178" : "213,94,0", 0.6 * std::sqrt(share), count);
}

std::string matrix_table(const Evaluation& evaluation) {
  const std::vector<ClassFigures>& classes = evaluation.classes;
  const std::vector<std::vector<std::size_t>> rows = confusion_rows(evaluation);
  std::string html = R"(<div class="matrix"><table><tr><th>)";
  for (const ClassFigures& each : classes) {
    html += fmt::format(R"(<th><div title="{0}">{0}</div>)", html_text(each.name));
  }
  for (std::size_t actual = 0; actual < classes.size(); ++actual) {
    html += fmt::format(R"(<tr><th><div title="{0}">{0}</div>)", html_text(classes[actual].name));
    for (std::size_t predicted = 0; predicted < classes.size(); ++predicted) {
      html += matrix_cell(rows[actual][predicted], classes[actual].support, actual == predicted);
    }
  }
  return html + "</table></div>";
}

std::string all_classes_sections(const Evaluation& evaluation) {
  std::vector<std::size_t> labels(evaluation.classes.size());
  std::iota(labels.begin(), labels.end(), 0);
  const bool is_wide = labels.size() > most_classes_in_half_page;
  return section("Classes", class_table(evaluation, labels), is_wide) +
         section("Confusion: actual classes in rows, predicted in columns",
                 matrix_table(evaluation), is_wide);
}

std::string excerpt_sections(const Evaluation& evaluation) {
  const std::vector<ClassFigures>& classes = evaluation.classes;
  std::string mistakes = R"(<table class="mistakes"><tr><th>actual<th>predicted<th>examples</tr>)";
  for (const ConfusionCell& cell : commonest_mistakes(evaluation, most_classes_in_page)) {
    mistakes += fmt::format("<tr>{}{}<td>{}</tr>", name_cell(classes[cell.actual].name),
                            name_cell(classes[cell.predicted].name), cell.count);
  }
  return section(fmt::format("The lowest F1 of {} classes", classes.size()),
                 class_table(evaluation, worst_classes(evaluation, most_classes_in_page))) +
         section("The commonest mistakes", mistakes + "</table>");
}

}  // namespace

std::string evaluation_sections(const Evaluation& evaluation) {
  check_confusion(evaluation);
  if (evaluation.classes.empty()) return metrics_section(evaluation);
  const bool are_few = evaluation.classes.size() <= most_classes_in_page;
  return metrics_section(evaluation) +
         (are_few ? all_classes_sections(evaluation) : excerpt_sections(evaluation));
}

}  // namespace headrace::detail
