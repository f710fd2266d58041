#include "datasets/table/reading.h"

#include <algorithm>
#include <numeric>

#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"
#include "src/base/text/cells.h"
#include "src/base/text/escape.h"
#include "src/base/text/unicode.h"

namespace headrace::detail {
namespace {

/// For each of a layout's columns, its place in the file's rows, if it is to be read.
using CellNumbers = std::vector<std::optional<std::size_t>>;

std::string unknown_column(const TableFrame& frame, std::string_view name) {
  const std::vector<std::string_view> known(frame.names.begin(), frame.names.end());
  return printable_text(unknown_name("column", name, known));
}

std::size_t column_asked_for(const TableFrame& frame, const std::string& name) {
  const auto found = std::ranges::find(frame.names, composed(name));
  if (found == frame.names.end()) {
    fail<UsageError>("{}: {}", frame.path, unknown_column(frame, name));
  }
  return found - frame.names.begin();
}

/// So far, only the columns that the options name are text.
TableLayout start_layout(const TableFrame& frame, const TableOptions& options) {
  TableLayout layout{.has_header = frame.has_header(), .separator = frame.separator};
  for (const std::string& name : frame.names) layout.columns.push_back({name});
  for (const std::string& name : options.text_columns) {
    layout.columns[column_asked_for(frame, name)].is_text = true;
  }
  if (options.task == TableTask::none) return layout;
  layout.target =
      options.target.empty() ? frame.names.size() - 1 : column_asked_for(frame, options.target);
  if (frame.names.size() > 1) return layout;
  fail_at_line(frame.path, frame.width_line,
               "it has one column, and a table needs another beside its target; expected commas, "
               "semicolons or tabs between the cells (--separator)");
}

CellNumbers cells_by_name(const TableFrame& frame, const TableLayout& layout) {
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
  for (const auto& [name, is_text] : layout.columns) {
    if (const auto found = exact.find(name); found != exact.end()) {
      cells.emplace_back(found->second);
    } else if (const auto near = loose.extract(folded(name))) {
      cells.emplace_back(near.mapped());
    } else if (cells.size() == layout.target) {
      cells.emplace_back();
    } else {
      fail_at_line(
          frame.path, frame.header.first_line,
          fmt::format("the header lacks the training data's column {}", quoted_cell(name)));
    }
  }
  return cells;
}

CellNumbers cells_by_position(const TableFrame& frame, const TableLayout& layout) {
  const std::size_t wanted = layout.columns.size();
  const bool lacks_target = layout.target && frame.names.size() + 1 == wanted;
  if (frame.names.size() != wanted && !lacks_target) {
    fail_at_line(frame.path, frame.width_line,
                 fmt::format("expected {} cells, as the training data has, got {}", wanted,
                             frame.names.size()));
  }
  CellNumbers cells(frame.names.size());
  std::iota(cells.begin(), cells.end(), std::size_t{0});
  if (lacks_target) cells.emplace(cells.begin() + *layout.target);
  return cells;
}

struct TableSurvey {
  std::size_t rows = 0;
  /// One for each of the layout's.
  std::vector<ColumnSurvey> columns;
  LabelSurvey labels{};
};

TableSurvey survey_cells(const TableFrame& frame, const BlockParser& parser,
                         const TableLayout& layout, const CellNumbers& cells) {
  std::vector<TableSurvey> parts(parser.slots());
  const auto parse = [&](std::size_t slot, const TextBlock& block) {
    TableSurvey& part = parts[slot];
    part.columns.resize(cells.size());
    frame.for_each_row(block, [&](const TableRow& row) {
      ++part.rows;
      for (std::size_t column = 0; column < cells.size(); ++column) {
        if (!cells[column]) continue;
        const std::string& cell = row.cells[*cells[column]];
        if (is_missing(cell, layout.missing)) continue;
        part.columns[column].add(cell, row.first_line);
        if (column == layout.target) part.labels.add(cell, row.first_line);
      }
    });
  };
  parser.run(parse, [](std::size_t /*slot*/) {});
  TableSurvey whole{.columns = std::vector<ColumnSurvey>(cells.size())};
  for (const TableSurvey& part : parts) {
    whole.rows += part.rows;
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

/// The decimal mark, if all the columns of numbers that show one agree.
std::optional<char> common_mark(const TableSurvey& survey, const TableLayout& layout,
                                const TableFrame& frame) {
  std::optional<char> common;
  for (std::size_t column = 0; column < survey.columns.size(); ++column) {
    const std::optional<char> mark = survey.columns[column].own_mark();
    if (!mark || layout.columns[column].is_text) continue;
    if (common && common != mark) return std::nullopt;
    common = mark;
  }
  if (common != ',' || frame.separator != ',' || layout.decimal_mark == ',') return common;
  // Between commas, "1,5" may as well be a list, and is too little to make "45.123" a thousand
  // times larger.
  for (std::size_t column = 0; column < survey.columns.size(); ++column) {
    if (layout.columns[column].is_text) continue;
    survey.columns[column].expect_no_doubtful_point({frame.path, layout.columns[column].name});
  }
  return common;
}

/// Finds the types of the columns but the target, or checks them if they `are_known`.
void settle_types(TableLayout& layout, bool are_known, const TableSurvey& survey,
                  const TableFrame& frame, std::optional<char> mark) {
  for (std::size_t number = 0; number < layout.columns.size(); ++number) {
    TableLayout::Column& column = layout.columns[number];
    if (column.is_text || number == layout.target) continue;
    const ColumnOrigin origin{frame.path, column.name};
    if (are_known) survey.columns[number].expect_numbers(origin, mark, "as the training data has");
    if (!are_known) column.is_text = survey.columns[number].is_text(origin, mark);
  }
}

}  // namespace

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

TableReading survey_table(const TableFrame& frame, const BlockParser& parser,
                          const OpenOptions& options, const TableLayout* known) {
  TableReading reading{known != nullptr ? *known : start_layout(frame, options.table)};
  TableLayout& layout = reading.layout;
  layout.missing = options.table.missing;
  const bool has_names = known != nullptr && known->has_header && frame.has_header();
  CellNumbers cells = has_names ? cells_by_name(frame, layout) : cells_by_position(frame, layout);
  if (layout.target && options.table.task == TableTask::none) cells[*layout.target].reset();

  const TableSurvey survey = survey_cells(frame, parser, layout, cells);
  reading.rows = survey.rows;
  std::optional<char> mark = options.table.decimal_mark;
  settle_types(layout, known != nullptr, survey, frame, mark);
  if (!mark) mark = common_mark(survey, layout, frame);
  if (!mark && layout.separator == frame.separator) mark = layout.decimal_mark;
  if (known == nullptr) layout.decimal_mark = mark;

  for (std::size_t number = 0; number < layout.columns.size(); ++number) {
    TableLayout::Column& column = layout.columns[number];
    const ColumnSurvey& found = survey.columns[number];
    const ColumnOrigin origin{frame.path, column.name};
    if (number != layout.target && column.is_text) {
      reading.texts.push_back({*cells[number], number});
    } else if (number != layout.target) {
      const char own = found.choose_mark(origin, mark, frame.separator);
      reading.numbers.push_back({*cells[number], number, own});
    } else if (!found.is_empty()) {
      reading.target_cell = *cells[number];
      reading.target = TargetReader(
          found, survey.labels, {origin, options, known, column.is_text, mark, frame.separator});
      layout.classes = reading.target->classes();
      if (known == nullptr) column.is_text = reading.target->is_text();
    }
  }
  return reading;
}

}  // namespace headrace::detail
