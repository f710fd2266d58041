#include "datasets/table/table_survey.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "src/base/text/cells.h"

namespace headrace::detail {
namespace {

void survey_row(const TableRow& row, const TableLayout& layout, const CellNumbers& cells,
                TableSurvey& survey) {
  ++survey.rows;
  if (row.last_line > row.first_line) ++survey.long_rows;
  if (row.may_be_several) survey.doubtful_rows.add(row.first_line, "");
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (!cells[column]) continue;
    const std::string& cell = row.cells[*cells[column]];
    if (layout.is_missing(cell, layout.columns[column].has_na_word)) {
      const bool is_quoted = std::ranges::binary_search(row.quoted, *cells[column]);
      survey.columns[column].add_missing(cell, is_quoted);
      continue;
    }
    survey.columns[column].add(cell, row.first_line);
    if (column == layout.target) survey.labels.add(cell, row.first_line);
  }
}

TableSurvey survey_rows(const TableFrame& frame, const BlockParser& parser,
                        const TableLayout& layout, const CellNumbers& cells) {
  std::vector<TableSurvey> parts(parser.slots());
  const auto parse = [&](std::size_t slot, const TextBlock& block) {
    TableSurvey& part = parts[slot];
    part.columns.resize(cells.size());
    part.last_row = frame.for_each_row(
        block, [&](const TableRow& row) { survey_row(row, layout, cells, part); });
  };
  TableSurvey whole{.columns = std::vector<ColumnSurvey>(cells.size())};
  whole.encoding = parser.run(parse, [&](std::size_t slot) {
    if (!parts[slot].last_row.cells.empty()) whole.last_row = std::move(parts[slot].last_row);
  });
  for (const TableSurvey& part : parts) {
    whole.rows += part.rows;
    whole.long_rows += part.long_rows;
    whole.doubtful_rows.merge(part.doubtful_rows);
    whole.labels.merge(part.labels);
    for (std::size_t column = 0; column < part.columns.size(); ++column) {
      whole.columns[column].merge(part.columns[column]);
    }
  }
  if (whole.rows == 0) {
    fail_at_line(frame.path, frame.header.first_line, "there are no rows below the header");
  }
  return whole;
}

bool is_called_totals(const TableRow& row) {
  static constexpr auto names =
      std::to_array<std::string_view>({"total", "totals", "grand total", "sum", "summe", "gesamt",
                                       "totale", "итого", "合計", "合计"});
  const auto first = std::ranges::find_if_not(row.cells, &std::string::empty);
  std::string name = plain_label(*first);
  if (name.ends_with(':')) name.pop_back();
  return std::ranges::count(names, name) > 0;
}

/// Whether at least half of the last row's numbers are the sums of their columns.
bool ends_with_sums(const TableSurvey& survey, const CellNumbers& cells) {
  std::size_t numbers = 0;
  std::size_t sums = 0;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (!cells[column]) continue;
    const double number = read_number(survey.last_row.cells[*cells[column]]).either();
    if (std::abs(number) > 0) ++numbers;
    if (survey.columns[column].is_sum(number)) ++sums;
  }
  return sums > 0 && 2 * sums >= numbers;
}

/// Whether the last row is to be left out. With only its name or its sums to go by, it asks.
bool skips_last_row(const TableSurvey& survey, const CellNumbers& cells, const std::string& path,
                    std::optional<bool> skip_totals) {
  const bool is_named = is_called_totals(survey.last_row);
  const bool has_sums = ends_with_sums(survey, cells);
  if (survey.rows < 2 || (!is_named && !has_sums)) return false;
  if (skip_totals || (is_named && has_sums)) return skip_totals.value_or(true);
  fail_at_line(path, survey.last_row.first_line,
               "the last row could be totals or an example; say whether to leave it out with "
               "skip_totals (--skip-totals yes or --skip-totals no)");
}

}  // namespace

TableSurvey survey_table(TableFrame& frame, const BlockParser& parser, TableLayout& layout,
                         const CellNumbers& cells, const TableOptions& options, bool is_known) {
  TableSurvey survey = survey_rows(frame, parser, layout, cells);
  // One cell that plainly has several lines shows that the file's writer puts such in quotes.
  if (!options.has_quotes && survey.long_rows > 0 &&
      survey.long_rows == survey.doubtful_rows.count) {
    fail_at_line(frame.path, survey.doubtful_rows.line, stray_quote_text);
  }
  const bool keeps_totals = layout.version == 1 && !options.skip_totals;
  if (!keeps_totals && skips_last_row(survey, cells, frame.path, options.skip_totals)) {
    frame.end_line = survey.last_row.first_line;
    frame.passed_over.push_back(
        {fmt::format("line {}, a row of totals", frame.end_line), "--skip-totals no"});
    survey = survey_rows(frame, parser, layout, cells);
  }
  if (is_known || !layout.target || options.usual_missing) return survey;
  const ColumnSurvey& target = survey.columns[*layout.target];
  if (!target.has_quoted_na() || target.is_empty() || target.is_mostly_numbers()) return survey;
  layout.columns[*layout.target].has_na_word = true;
  return survey_rows(frame, parser, layout, cells);
}

}  // namespace headrace::detail
