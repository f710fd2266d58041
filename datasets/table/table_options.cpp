#include "datasets/table/table_options.h"

#include <algorithm>

#include "datasets/common/choose_split.h"
#include "headrace/tables.h"
#include "src/base/core/access.h"
#include "src/base/core/fail.h"
#include "src/stream/reader.h"

namespace headrace {
namespace detail {
namespace {

const TableFacts* facts_of(const Dataset& dataset) {
  return dataset.size() > 0 ? Access::impl(dataset)->table(0) : nullptr;
}

std::string_view format_name(bool is_libsvm) {
  return is_libsvm ? "LIBSVM's text" : "a table";
}

}  // namespace

std::optional<TableLayout> known_layout(const std::filesystem::path& path,
                                        const OpenOptions& options, bool is_libsvm) {
  expect_no_split(path, options);
  const TableOptions& table = options.table;
  if (table.task == TableTask::tags) {
    fail<UsageError>("{}: --task tags needs a list of images, and this is a table", path.native());
  }
  if (const char mark = table.decimal_mark.value_or('.'); mark != '.' && mark != ',') {
    fail<UsageError>("decimal_mark: expected '.' or ',', got '{}'", mark);
  }
  if (table.layout.empty()) return std::nullopt;
  TableLayout layout = parse_layout(table.layout);
  if (layout.is_libsvm() != is_libsvm) {
    fail<DataError>("{}: it is {}, and the training data was {}", path.native(),
                    format_name(is_libsvm), format_name(layout.is_libsvm()));
  }
  return layout;
}

void read_cells_alike(const TableLayout& layout, TableOptions& options) {
  if (!options.has_quotes) options.has_quotes = layout.has_quotes;
  for (const std::string& mark : layout.missing) {
    if (std::ranges::count(options.missing, mark) == 0) options.missing.push_back(mark);
  }
}

void expect_table_options_met(const Dataset& dataset, const std::filesystem::path& path,
                              const TableOptions& options) {
  const TableFacts* facts = facts_of(dataset);
  const Schema& schema = dataset.schema();
  if (!options.layout.empty()) {
    const TableLayout known = parse_layout(options.layout);
    if (facts == nullptr || facts->layout.columns != known.columns ||
        facts->layout.target != known.target || facts->layout.id_count != known.id_count ||
        (schema.contains("targets") && schema.classes.empty() != known.classes.empty())) {
      fail<DataError>("{}: it lacks the columns of the training data, which was {}", path.native(),
                      format_name(known.is_libsvm()));
    }
    return;
  }
  const bool has_target = options.target.empty() ||
                          (facts != nullptr && facts->layout.target &&
                           facts->layout.columns[*facts->layout.target].name == options.target);
  const bool has_task =
      facts == nullptr ||
      options.task != (schema.classes.empty() ? TableTask::classes : TableTask::regression);
  if (has_target && has_task && options.text_columns.empty()) return;
  fail<UsageError>("{}: {}", path.native(),
                   facts == nullptr ? "it is no table, so it has no columns to choose from"
                                    : "its target and its types were fixed when it was packed");
}

}  // namespace detail

std::string table_layout(const Dataset& dataset) {
  const detail::TableFacts* facts = detail::facts_of(dataset);
  return facts != nullptr ? layout_text(facts->layout) : "";
}

}  // namespace headrace
