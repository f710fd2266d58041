// As for a CSV file, a first pass finds the types, and a second the words and the targets.

#include "datasets/arrow/table.h"

#include <algorithm>
#include <bit>
#include <exception>

#include "datasets/arrow/held_table.h"
#include "datasets/arrow/labels.h"
#include "datasets/arrow/table_cells.h"
#include "datasets/table/table_options.h"
#include "src/base/text/cells.h"
#include "src/stream/table/batch_columns.h"
#include "src/system/machine/cores.h"
#include "src/system/threads/arena.h"

namespace headrace::detail {
namespace {

/// Goes through the cells of some columns in blocks of rows, with a thread to a column.
class ColumnWalk {
 public:
  ColumnWalk(const ArrowInput& input, const TableOptions& options)
      : input_(input), workers_(options.workers > 0 ? options.workers : available_cores()) {}

  /// Calls `start(count)` and `finish()` around each block of `count` rows. Between them it calls
  /// `visit(place, cell, row, text)` for each cell, with its column's place among `columns` and
  /// some text of that thread's to work in. Returns the number of rows.
  template <typename Visit>
  std::size_t run(const std::vector<const ArrowColumn*>& columns,
                  FunctionRef<void(std::size_t)> start, const Visit& visit,
                  FunctionRef<void()> finish) const {
    Arena arena(std::min(workers_, std::max<std::size_t>(columns.size(), 1)) - 1,
                Arena::Priority::normal);
    std::vector<std::size_t> numbers(columns.size());
    std::ranges::transform(columns, numbers.begin(), &ArrowColumn::number);
    std::size_t total = 0;
    input_.for_each_block(numbers, [&](std::size_t first, std::span<const ArrowRow> rows) {
      start(rows.size());
      std::vector<std::exception_ptr> errors(columns.size());
      arena.parallel_for(columns.size(), [&](std::size_t place) {
        try {
          visit_column(*columns[place], place, first, rows, visit);
        } catch (...) {
          errors[place] = std::current_exception();
        }
      });
      for (const std::exception_ptr& error : errors) {
        if (error) std::rethrow_exception(error);
      }
      finish();
      total += rows.size();
    });
    return total;
  }

 private:
  template <typename Visit>
  void visit_column(const ArrowColumn& column, std::size_t place, std::size_t first,
                    std::span<const ArrowRow> rows, const Visit& visit) const {
    std::string text;
    std::size_t row = first;
    try {
      for (; row < first + rows.size(); ++row) {
        visit(place, rows[row - first][column.number], row, text);
      }
    } catch (const BadCell& fault) {
      fault.refuse(input_.name(), row, column.name);
    }
  }

  const ArrowInput& input_;
  std::size_t workers_;
};

TableSurvey survey_columns(const ArrowInput& input, const std::vector<ArrowColumn>& columns,
                           const TableLayout& layout, const CellNumbers& places,
                           const TableOptions& options) {
  std::vector<const ArrowColumn*> read;
  std::vector<std::size_t> in_layout;
  for (std::size_t column = 0; column < places.size(); ++column) {
    if (!places[column]) continue;
    read.push_back(&columns[*places[column]]);
    in_layout.push_back(column);
  }
  const TableCells cells(layout);
  TableSurvey survey{.columns = std::vector<ColumnSurvey>(places.size())};
  const auto visit = [&](std::size_t place, const ArrowCell& cell, std::size_t row,
                         std::string& text) {
    const std::size_t column = in_layout[place];
    LabelSurvey* labels = column == layout.target ? &survey.labels : nullptr;
    cells.survey(cell, column, row + 1, survey.columns[column], labels, text);
  };
  survey.rows = ColumnWalk(input, options)
                    .run(
                        read, [](std::size_t) {}, visit, [] {});
  return survey;
}

/// Categories are words, even if they look like numbers or like "NA".
void mark_categories(const ArrowInput& input, const ArrowPlan& plan, const TableOptions& options,
                     TableLayout& layout) {
  for (std::size_t place = 0; place < plan.columns.size(); ++place) {
    const ArrowField& field = input.field(plan.columns[place].number);
    if (field.type != ArrowField::Type::dictionary && field.class_names.empty()) continue;
    layout.columns[place].is_text |= place != layout.target;
    layout.columns[place].has_na_word = !options.usual_missing;
  }
}

/// The declared classes, but for categories that the options call missing cells.
std::vector<std::string> declared_table_classes(const ArrowInput& input, std::size_t column,
                                                const TableOptions& options) {
  if (options.task == TableTask::regression) return {};
  std::vector<std::string> classes = declared_classes(input, column);
  if (!input.field(column).class_names.empty()) return classes;
  const TableLayout marks{.missing = options.missing,
                          .usual_missing = options.usual_missing.value_or(true)};
  std::erase_if(classes, [&](const std::string& name) {
    return marks.is_missing(name, !options.usual_missing);
  });
  return classes;
}

/// The second pass. It appends to `store` all of each row, or for held batches only its target.
TableFacts convert_rows(const ArrowInput& input, const ArrowPlan& plan, const TableReading& reading,
                        const TableOptions& options,
                        FunctionRef<void(std::span<const std::int64_t>)> store) {
  const bool is_held = input.held() != nullptr;
  std::vector<TableReading::Column> wanted;
  if (!is_held) wanted = reading.numbers;
  const std::size_t first_text = wanted.size();
  wanted.insert(wanted.end(), reading.texts.begin(), reading.texts.end());
  const std::size_t target = wanted.size();
  if (reading.target) wanted.push_back(reading.target_column);
  std::vector<const ArrowColumn*> read;
  read.reserve(wanted.size());
  for (const TableReading::Column& column : wanted) read.push_back(&plan.columns[column.cell]);

  const TableCells cells(reading.layout);
  std::vector<KeptWords> words(reading.texts.size(), KeptWords(reading.texts.size()));
  const auto convert = [&](std::size_t place, const ArrowCell& cell, std::size_t row,
                           std::string& text) -> std::int64_t {
    const TableReading::Column& column = wanted[place];
    if (place < first_text) return std::bit_cast<std::int64_t>(cells.number(cell, column, text));
    if (place == target) {
      if (!cells.spell(cell, column.number, text)) text.clear();
      return reading.target->read(text, row + 1);
    }
    const std::uint64_t key = cells.key(cell, column.number, text);
    if (key != missing_key) words[place - first_text].add(key, text);
    return static_cast<std::int64_t>(key);
  };

  const std::size_t first_stored = is_held ? target : 0;
  const std::size_t width = wanted.size() - first_stored;
  std::vector<std::int64_t> block;
  std::size_t first_row = 0;
  std::size_t next_row = 0;
  const auto start = [&](std::size_t count) {
    first_row = std::exchange(next_row, next_row + count);
    block.resize(count * width);
  };
  const auto visit = [&](std::size_t place, const ArrowCell& cell, std::size_t row,
                         std::string& text) {
    const std::int64_t value = convert(place, cell, row, text);
    if (place >= first_stored) block[(row - first_row) * width + place - first_stored] = value;
  };
  ColumnWalk(input, options).run(read, start, visit, [&] { store(block); });
  return table_facts(reading, words, options);
}

TableReading choose_arrow_reading(const ArrowInput& input, const ArrowPlan& plan,
                                  OpenOptions& options) {
  const std::optional<TableLayout> known = known_layout(input.name(), options, false);
  if (known) read_cells_alike(*known, options.table);
  if (plan.target) {
    const ArrowColumn& target = plan.columns[*plan.target];
    options.table.target = target.name;
    if (options.classes.empty()) {
      options.classes = declared_table_classes(input, target.number, options.table);
    }
  }
  TableFrame frame;
  frame.path = input.name();
  frame.passed_over = plan.account.passed_over;
  frame.counts_rows = true;
  for (const ArrowColumn& column : plan.columns) frame.names.push_back(column.name);
  frame.header.cells = frame.names;
  const auto survey = [&](TableLayout& layout, const CellNumbers& places) {
    if (!known) mark_categories(input, plan, options.table, layout);
    return survey_columns(input, plan.columns, layout, places, options.table);
  };
  TableReading reading = choose_reading(frame, survey, options, known ? &*known : nullptr);
  reading.account.format = plan.account.format;
  reading.account.split = plan.account.split;
  reading.account.splits = plan.account.splits;
  return reading;
}

}  // namespace

Dataset open_arrow_table(const ArrowInput& input, const ArrowPlan& plan, OpenOptions options) {
  TableReading reading = choose_arrow_reading(input, plan, options);
  if (input.held() != nullptr) {
    std::vector<StoredTarget> targets;
    targets.reserve(reading.target ? reading.rows : 0);
    TableFacts facts = convert_rows(input, plan, reading, options.table, [&](auto block) {
      targets.insert(targets.end(), block.begin(), block.end());
    });
    return held_table(input, plan, std::move(reading), std::move(facts), std::move(targets));
  }
  const std::size_t width = row_bytes(reading);
  RowStore rows(reading.rows * width, width, options.table.memory_limit, input.name());
  TableFacts facts = convert_rows(input, plan, reading, options.table,
                                  [&](auto block) { rows.append(std::as_bytes(block)); });
  rows.expect_whole();
  return stored_table(reading, input.name(), std::move(facts), std::move(rows));
}

std::vector<std::string> table_classes(const ArrowInput& input, const ArrowColumn& target,
                                       const OpenOptions& options) {
  const TableOptions& table = options.table;
  std::vector<std::string> declared = declared_table_classes(input, target.number, table);
  if (!declared.empty()) return declared;
  const bool is_text = std::ranges::count(table.text_columns, target.name) > 0;
  const bool has_words = is_text || input.field(target.number).type == ArrowField::Type::dictionary;
  const TableLayout layout{
      .columns = {{.name = target.name, .has_na_word = has_words && !table.usual_missing}},
      .target = 0,
      .missing = table.missing,
      .usual_missing = table.usual_missing.value_or(true)};
  const TableSurvey survey = survey_columns(input, {target}, layout, {0}, table);
  if (survey.columns[0].is_empty()) return {};
  const TargetReader::Setting setting{input.name(), target.name,          options, nullptr,
                                      is_text,      {table.decimal_mark}, true};
  return TargetReader(survey.columns[0], survey.labels, setting).classes();
}

}  // namespace headrace::detail
