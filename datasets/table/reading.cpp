#include "datasets/table/reading.h"

#include <algorithm>
#include <numeric>

#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"
#include "src/base/text/cells.h"
#include "src/base/text/dates.h"
#include "src/base/text/escape.h"
#include "src/base/text/unicode.h"

namespace headrace::detail {
namespace {

std::size_t column_asked_for(const TableFrame& frame, const std::string& name, const char* flag) {
  const auto found = std::ranges::find(frame.names, composed(name));
  if (found != frame.names.end()) return found - frame.names.begin();
  const std::vector<std::string_view> known(frame.names.begin(), frame.names.end());
  fail<UsageError>("{}: {}: {}", frame.path, flag,
                   printable_text(unknown_name("column", name, known)));
}

/// So far, only the columns that the options name are text.
TableLayout start_layout(const TableFrame& frame, const OpenOptions& all_options) {
  const TableOptions& options = all_options.table;
  TableLayout layout{.has_header = frame.has_header(), .separator = frame.dialect.separator};
  for (const std::string& name : frame.names) layout.columns.push_back({name});
  for (const std::string& name : options.text_columns) {
    TableLayout::Column& column = layout.columns[column_asked_for(frame, name, "--text-column")];
    column.is_text = true;
    column.has_na_word = !options.usual_missing;
  }
  if (options.task == TableTask::none) return layout;
  layout.target = options.target.empty() ? choose_target(frame.names, frame.path)
                                         : column_asked_for(frame, options.target, "--target");
  layout.columns[*layout.target].has_na_word |= std::ranges::count(all_options.classes, "NA") > 0;
  if (frame.names.size() > 1) return layout;
  fail_at_line(frame.path, frame.width_line,
               "it has one column, and a table needs another beside its target; expected commas, "
               "semicolons or tabs between the cells (--separator)");
}

/// Adds to `passed_over` the columns that the layout lacks.
CellNumbers cells_by_name(const TableFrame& frame, const TableLayout& layout,
                          std::vector<PassedOver>& passed_over) {
  std::unordered_map<std::string, std::size_t> exact;
  std::unordered_map<std::string, std::size_t> loose;
  for (const std::string& name : frame.names) exact.emplace(name, exact.size());
  // Only names that are no other column's own may differ in letter case.
  std::unordered_map<std::string, std::size_t> spare = exact;
  for (const TableLayout::Column& column : layout.columns) spare.erase(column.name);
  for (const std::string& name : frame.names) {
    if (spare.contains(name)) loose.emplace(folded(name), exact[name]);
  }
  CellNumbers cells;
  for (const TableLayout::Column& column : layout.columns) {
    if (const auto found = exact.find(column.name); found != exact.end()) {
      cells.emplace_back(found->second);
    } else if (const auto near = loose.extract(folded(column.name))) {
      cells.emplace_back(near.mapped());
      spare.erase(frame.names[near.mapped()]);
    } else if (cells.size() == layout.target) {
      cells.emplace_back();
    } else {
      frame.refuse(frame.header.first_line,
                   "the header lacks the training data's column " + quoted_cell(column.name));
    }
  }
  if (spare.empty()) return cells;
  std::string names;
  for (const std::string& name : frame.names) {
    if (spare.contains(name) && names.size() < 200) names += ", " + quoted_cell(name);
  }
  passed_over.push_back({fmt::format("{} column{} that the training data lacks:{}", spare.size(),
                                     spare.size() > 1 ? "s" : "", names.substr(1))});
  return cells;
}

CellNumbers cells_by_position(const TableFrame& frame, const TableLayout& layout) {
  const std::size_t wanted = layout.columns.size();
  const bool lacks_target = layout.target && frame.names.size() + 1 == wanted;
  if (frame.names.size() != wanted && !lacks_target) {
    frame.refuse(frame.width_line,
                 fmt::format("expected {} cells, as the training data has, got {}", wanted,
                             frame.names.size()));
  }
  CellNumbers cells(frame.names.size());
  std::iota(cells.begin(), cells.end(), std::size_t{0});
  if (lacks_target) cells.emplace(cells.begin() + *layout.target);
  return cells;
}

/// Finds the types of the columns but the target, or checks them if they `are_known`.
void settle_types(TableLayout& layout, bool are_known, const TableSurvey& survey,
                  const TableFrame& frame, const TableOptions& options) {
  for (std::size_t number = 0; number < layout.columns.size(); ++number) {
    TableLayout::Column& column = layout.columns[number];
    if (column.is_text || number == layout.target) continue;
    const ColumnSurvey& found = survey.columns[number];
    const ColumnOrigin origin{frame.path, column.name, "", frame.counts_rows};
    if (!are_known) {
      column.is_date = found.is_mostly_dates();
      column.is_text = !column.is_date && found.is_text(origin, options.decimal_mark);
      // Quotes make it a word, and so does another way of leaving a cell out.
      const bool is_word = found.has_quoted_na() || (found.has_na() && found.has_other_gaps());
      column.has_na_word = column.is_text && is_word && !found.is_empty() && !options.usual_missing;
    }
    if (column.is_text || column.is_date) continue;
    found.expect_numbers(origin, options.decimal_mark, "as the training data has");
    if (layout.version == 1) continue;
    const std::string currency = found.currency(origin, column.currency);
    if (!are_known) column.currency = currency;
  }
}

/// For columns that do not show their own. It takes that of the others, if they agree.
DecimalMarks usual_marks(const TableSurvey& survey, const TableLayout& layout, char separator) {
  std::set<char> shown;
  for (std::size_t column = 0; column < survey.columns.size(); ++column) {
    const std::optional<char> mark = survey.columns[column].own_mark();
    if (mark && !layout.columns[column].is_text) shown.insert(*mark);
  }
  // Between commas, "1,5" may as well be a list, and is too little to make "45.123" a thousand
  // times larger.
  if (shown == std::set{','} && separator == ',' && layout.decimal_mark != ',') return {',', true};
  if (shown.size() == 1) return {*shown.begin()};
  if (layout.separator == separator && layout.decimal_mark) return {layout.decimal_mark};
  // Semicolons go with decimal commas, so that a point may set off thousands.
  return {std::nullopt, separator == ';'};
}

}  // namespace

double TableReading::Column::number_in(const std::string& text) const {
  return is_date ? read_date(text).by(is_day_first) : read_number(text).by(decimal_mark);
}

Schema TableReading::schema() const {
  Schema result;
  const auto add = [&](const char* name, DType dtype, const std::vector<Column>& columns) {
    if (columns.empty()) return;
    result.sources.push_back({name, dtype, {std::ssize(columns)}});
    for (const Column& column : columns) {
      result.sources.back().columns.push_back(layout.columns[column.number].name);
    }
  };
  add("numbers", DType::float64, numbers);
  add("texts", DType::int64, texts);
  if (!target) return result;
  result.sources.push_back(target->spec());
  result.classes = target->classes();
  return result;
}

TableReading choose_reading(TableFrame& frame, SurveyRows survey_rows, const OpenOptions& options,
                            const TableLayout* known) {
  const TableOptions& table = options.table;
  TableReading reading{known != nullptr ? *known : start_layout(frame, options)};
  TableLayout& layout = reading.layout;
  layout.missing = table.missing;
  layout.has_quotes = table.has_quotes;
  layout.usual_missing = table.usual_missing.value_or(layout.usual_missing);
  const bool has_names = known != nullptr && known->has_header && frame.has_header();
  CellNumbers cells = has_names ? cells_by_name(frame, layout, frame.passed_over)
                                : cells_by_position(frame, layout);
  if (layout.target && table.task == TableTask::none) cells[*layout.target].reset();

  const TableSurvey survey = survey_rows(layout, cells);
  reading.rows = survey.rows;
  settle_types(layout, known != nullptr, survey, frame, table);
  const DecimalMarks marks = table.decimal_mark
                                 ? DecimalMarks{table.decimal_mark}
                                 : usual_marks(survey, layout, frame.dialect.separator);
  if (known == nullptr) layout.decimal_mark = marks.usual;

  for (std::size_t number = 0; number < layout.columns.size(); ++number) {
    TableLayout::Column& column = layout.columns[number];
    const ColumnSurvey& found = survey.columns[number];
    const ColumnOrigin origin{frame.path, column.name, "", frame.counts_rows};
    if (number == layout.target) continue;
    TableReading::Column read{*cells[number], number, column.is_date, column.has_na_word};
    if (column.is_date) {
      const auto day_first = found.choose_day_first(origin, table.day_first, column.day_first);
      read.is_day_first = day_first.value_or(false);
      if (known == nullptr) column.day_first = day_first;
    } else if (!column.is_text) {
      read.decimal_mark = found.choose_mark(origin, marks);
    }
    (column.is_text ? reading.texts : reading.numbers).push_back(read);
  }

  reading.account = {.format = "table", .encoding = survey.encoding};
  if (layout.target && cells[*layout.target]) {
    TableLayout::Column& column = layout.columns[*layout.target];
    const ColumnSurvey& found = survey.columns[*layout.target];
    if (found.is_empty()) {
      frame.passed_over.push_back(
          {fmt::format("the target {}, which is empty", quoted_cell(column.name)),
           "name another column with --target"});
    } else {
      reading.target_column = {*cells[*layout.target], *layout.target, false, column.has_na_word};
      reading.target = TargetReader(
          found, survey.labels,
          {frame.path, column.name, options, known, column.is_text, marks, frame.counts_rows});
      layout.classes = reading.target->classes();
      if (known == nullptr) column.is_text = reading.target->is_text();
      reading.account.target = column.name;
    }
  }
  reading.account.passed_over = frame.passed_over;
  return reading;
}

}  // namespace headrace::detail
