#include "datasets/arrow/plan.h"

#include <algorithm>
#include <set>

#include "datasets/arrow/roles.h"
#include "datasets/arrow/source_plan.h"
#include "datasets/common/passed_over.h"
#include "datasets/common/role_words.h"
#include "datasets/table/targets.h"
#include "src/base/core/fail.h"
#include "src/base/core/strings.h"
#include "src/base/core/suggest.h"
#include "src/base/text/cells.h"
#include "src/base/text/escape.h"
#include "src/base/text/unicode.h"

namespace headrace::detail {
namespace {

using Role = ArrowColumn::Role;

std::size_t column_called(const ArrowInput& input, const std::string& name, const char* option) {
  std::vector<std::string> names;
  while (names.size() < input.sample().columns.size()) {
    names.push_back(column_name(input, names.size()));
  }
  const auto found = std::ranges::find(names, composed(without_spaces(name)));
  if (found != names.end()) return found - names.begin();
  const std::vector<std::string_view> known(names.begin(), names.end());
  fail<UsageError>("{}: {}: {}", input.name(), option,
                   printable_text(unknown_name("column", name, known)));
}

/// A frame's index labels its rows, and is read only if it is asked for.
std::vector<std::size_t> columns_but_index(const ArrowInput& input, const std::string& target,
                                           Account& account) {
  std::vector<std::size_t> numbers;
  std::vector<std::string> index;
  for (std::size_t column = 0; column < input.sample().columns.size(); ++column) {
    const ArrowField& field = input.field(column);
    if (!field.is_index) {
      numbers.push_back(column);
    } else if (!field.name.starts_with("__index_level_") && field.name != target) {
      index.push_back(field.name);
    }
  }
  pass_over(account, "index column", index, "columns names those to read");
  return numbers;
}

ArrowColumn describe_column(const ArrowInput& input, std::size_t number) {
  ArrowColumn column{number, column_name(input, number)};
  try {
    column.role = role_of(input.sample(), number);
  } catch (const BadCell& fault) {
    fail<DataError>("{}: the column {} {}", input.name(), quoted_cell(column.name), fault.what());
  }
  if (column.role != Role::unsupported) return column;
  const ArrowField& field = input.field(number);
  fail<DataError>(
      "{}: the column {} has the type {}, which is not read; {} it, or name the others in columns",
      input.name(), quoted_cell(column.name), type_text(field),
      field.type == ArrowField::Type::structure ? "flatten" : "convert");
}

/// A plan with the columns that the options leave to be read, and the target if they name it.
ArrowPlan start_plan(const ArrowInput& input, const TableOptions& table, const ArrowOptions& arrow,
                     Account account) {
  ArrowPlan plan{.account = std::move(account)};
  std::vector<std::size_t> numbers;
  numbers.reserve(arrow.columns.size());
  for (const std::string& name : arrow.columns) {
    numbers.push_back(column_called(input, name, "columns"));
  }
  if (numbers.empty()) numbers = columns_but_index(input, table.target, plan.account);
  if (!table.target.empty() && table.layout.empty() && table.task != TableTask::none) {
    const std::size_t target = column_called(input, table.target, "--target");
    plan.target = std::ranges::find(numbers, target) - numbers.begin();
    if (plan.target == numbers.size()) numbers.push_back(target);
  }
  if (numbers.empty()) fail<DataError>("{}: it has no columns", input.name());
  std::set<std::string> names;
  for (const std::size_t number : numbers) {
    const std::string& name = plan.columns.emplace_back(describe_column(input, number)).name;
    if (names.insert(name).second) continue;
    fail<DataError>("{}: two columns are called {}; rename one", input.name(), quoted_cell(name));
  }
  return plan;
}

void expect_table_columns(const ArrowInput& input, const ArrowPlan& plan, TableTask task) {
  for (const ArrowColumn& column : plan.columns) {
    if (column.role == Role::scalar || column.role == Role::image_path) continue;
    fail<DataError>(
        "{}: the column {} has the type {}, which a table cannot hold; name the others in columns",
        input.name(), quoted_cell(column.name), type_text(input.field(column.number)));
  }
  if (plan.columns.size() > 1 || task == TableTask::none) return;
  fail<DataError>("{}: it has one column, and a table needs another beside its target",
                  input.name());
}

/// As in a CSV file, but a column that declares its classes is a rival to one that is merely last.
std::size_t choose_table_target(const ArrowInput& input, const std::vector<ArrowColumn>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const ArrowColumn& column : columns) names.push_back(column.name);
  const std::size_t target = choose_target(names, input.name());
  if (is_target_name(names[target])) return target;
  for (std::size_t rival = 0; rival < columns.size(); ++rival) {
    if (rival == target || input.field(columns[rival].number).class_names.empty()) continue;
    refuse_rival_targets(input.name(), names[rival], names[target]);
  }
  return target;
}

}  // namespace

std::string column_name(const ArrowInput& input, std::size_t column) {
  const std::string_view name = without_spaces(input.field(column).name);
  return name.empty() ? fmt::format("c{}", column) : composed(name);
}

bool is_named_as_annotation(std::string_view name) {
  return has_annotation_word(name) && !has_picture_word(name);
}

ArrowPlan plan_columns(const ArrowInput& input, const OpenOptions& options,
                       const ArrowOptions& arrow, Account account) {
  const TableOptions& table = options.table;
  ArrowPlan plan = start_plan(input, table, arrow, std::move(account));
  const auto is_scalar = [](const ArrowColumn& column) { return column.role == Role::scalar; };
  const bool has_table_options = !table.layout.empty() || !table.text_columns.empty();
  const bool seems_table = plan.columns.size() > 1 && std::ranges::all_of(plan.columns, is_scalar);
  plan.is_table = arrow.as_table.value_or(has_table_options || seems_table);
  if (!plan.is_table) {
    if (has_table_options) {
      fail<UsageError>("{}: layout and text_columns are for a table", input.name());
    }
    plan_sources(input, table.task, !arrow.columns.empty(), plan);
    return plan;
  }
  expect_table_columns(input, plan, table.layout.empty() ? table.task : TableTask::none);
  if (!plan.target && table.layout.empty() && table.task != TableTask::none) {
    plan.target = choose_table_target(input, plan.columns);
  }
  return plan;
}

}  // namespace headrace::detail
