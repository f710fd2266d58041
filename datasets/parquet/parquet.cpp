#include "datasets/parquet/parquet.h"

#include "datasets/arrow/labels.h"
#include "datasets/arrow/sources.h"
#include "datasets/arrow/table.h"
#include "datasets/common/files.h"
#include "datasets/parquet/parquet_input.h"
#include "datasets/parquet/split_files.h"
#include "src/base/core/fail.h"

namespace headrace::detail {
namespace {

/// As a Python string, which stays one within a shell's single quotes.
std::string python_string(std::string_view text) {
  std::string literal = "\"";
  for (const char unit : text) {
    if (unit == '"' || unit == '\'' || unit == '\\' || static_cast<unsigned char>(unit) < ' ') {
      literal += fmt::format("\\x{:02x}", static_cast<int>(unit));
    } else {
      literal += unit;
    }
  }
  return literal + '"';
}

[[noreturn]] void refuse_without_decoder(const std::filesystem::path& path,
                                         const OpenOptions& options) {
  std::string arguments = python_string(path.native());
  if (!options.split.empty()) arguments += ", split=" + python_string(options.split);
  if (!options.format.empty()) arguments += ", format=" + python_string(options.format);
  if (!options.table.target.empty()) {
    arguments +=
        fmt::format(", table=hr.TableOptions(target={})", python_string(options.table.target));
  }
  fail<DataError>(
      "{}: it is Parquet, which only the Python package reads. Install pyarrow, pack it, and open "
      "the pack instead: python3 -c 'import headrace as hr; hr.pack(hr.open({}), {})'",
      path.native(), arguments,
      python_string((options.split.empty() ? "data" : options.split) + ".hrp"));
}

bool has_column(const ArrowInput& input, std::string_view name) {
  for (std::size_t column = 0; column < input.sample().columns.size(); ++column) {
    if (column_name(input, column) == name) return true;
  }
  return false;
}

/// Gives another split the training split's target and classes, so that one which lacks a class
/// keeps the numbers, and one which lacks the target takes no other column for it.
void adopt_target(const ArrowInput& training, const ArrowInput& other, const ArrowOptions& arrow,
                  OpenOptions& options) {
  const ArrowPlan plan = plan_columns(training, options, arrow, {});
  if (!plan.target) return;
  const ArrowColumn& target = plan.columns[*plan.target];
  options.table.target = target.name;
  if (!has_column(other, target.name)) {
    options.table.task = TableTask::none;
    return;
  }
  if (target.role != ArrowColumn::Role::scalar || !options.classes.empty()) return;
  options.classes = training.field(target.number).class_names;
  if (!options.classes.empty()) return;
  if (plan.is_table) {
    options.classes = table_classes(training, target, options);
  } else if (const auto labels = read_arrow_labels(training, target, options).labels) {
    options.classes = labels->classes;
  }
  if (options.classes.empty()) options.table.task = TableTask::regression;
}

}  // namespace

Dataset open_parquet(const std::filesystem::path& path, const OpenOptions& options,
                     const ParquetReading& reading) {
  if (!reading.decoder) refuse_without_decoder(path, options);
  const ParquetSplit split = find_parquet_split(path, options);
  const auto input = parquet_input(path, split.files, reading.decoder, options);
  OpenOptions adopted = options;
  adopted.split.clear();
  if (!split.training.empty() && adopted.table.task != TableTask::none) {
    const std::string name = path.native() + " (its training split)";
    const auto training = parquet_input(name, split.training, reading.decoder, options);
    adopt_target(*training, *input, reading.arrow, adopted);
  }
  const ArrowPlan plan = plan_columns(*input, adopted, reading.arrow, split.account);
  if (plan.is_table) return open_arrow_table(*input, plan, adopted);
  std::filesystem::path root = reading.arrow.root;
  // Hugging Face's list of a split's images lies among them.
  const bool is_beside = split.files[0] == path || split.files[0].filename() == "metadata.parquet";
  if (root.empty()) root = is_beside ? absolute_path(split.files[0]).parent_path() : path;
  return open_arrow_sources(*input, plan, root, adopted);
}

}  // namespace headrace::detail
