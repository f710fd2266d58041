#include "train_targets.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

namespace headrace::cli {
namespace {

constexpr std::size_t most_plain_classes = 20;

bool has_float_targets(const Dataset& dataset) {
  return to_string(dataset.schema()["targets"].dtype).find("float") != std::string_view::npos;
}

/// As in "the target 'breed'".
std::string target_text(const Dataset& dataset) {
  const std::string name = account(dataset).target;
  return name.empty() ? "the target" : fmt::format("the target '{}'", name);
}

/// Of the first examples, which are enough to tell what they are. Empty for rarer types.
std::vector<double> first_float_targets(const Dataset& dataset) {
  const Tensor first = labels(subset(dataset, 0, std::min<std::size_t>(dataset.size(), 1024)));
  const auto widened = [](auto values) {
    return std::vector<double>(values.begin(), values.end());
  };
  if (first.dtype() == DType::float32) return widened(first.values<float>());
  if (first.dtype() == DType::float64) return widened(first.values<double>());
  return {};
}

bool are_one_hot(std::span<const double> values, std::size_t width) {
  for (std::size_t start = 0; start < values.size(); start += width) {
    const auto row = values.subspan(start, width);
    if (std::ranges::count(row, 1.0) != 1 || std::ranges::count(row, 0.0) != std::ssize(row) - 1) {
      return false;
    }
  }
  return !values.empty();
}

bool are_few_whole_numbers(std::span<const double> values) {
  const auto is_whole = [](double value) { return std::floor(value) == value; };
  if (!std::ranges::all_of(values, is_whole)) return false;
  const std::size_t different = std::set(values.begin(), values.end()).size();
  return different > 1 && different <= most_plain_classes && 2 * different <= values.size();
}

bool are_called_by_numbers(const std::vector<std::string>& classes) {
  return std::ranges::all_of(classes, [](const std::string& name) {
    return name.find_first_not_of("-.0123456789") == std::string::npos;
  });
}

[[noreturn]] void refuse_unlabelled(const Dataset& dataset, const DataFlags& flags) {
  const std::string format = account(dataset).format;
  std::string_view remedy =
      "expected a folder for each class or names such as cat.0.jpg, or open a list of paths and "
      "labels";
  if (flags.table.task == TableTask::none) {
    remedy = "leave out --task none";
  } else if (!table_layout(dataset).empty() || format == "image_list") {
    remedy = "name a column that has them with --target";
  } else if (format == "npy" || format == "web_dataset") {
    remedy = "name an array or a field that has them with --target";
  } else if (format == "tar" || format == "zip") {
    remedy =
        "expected a folder for each class; if each tar archive holds one class, give --task "
        "classes";
  } else if (format == "idx") {
    remedy = "expected an IDX file of labels beside it";
  }
  throw DataError(fmt::format("{}: it has no labels; {}", shown_path(flags.path), remedy));
}

/// For whole numbers that were not given classes.
[[noreturn]] void refuse_numbers(const Dataset& dataset, const std::string& path) {
  const SourceSpec& targets = dataset.schema()["targets"];
  std::string cause = "is " + to_string(targets);
  if (targets.dtype == DType::int64 && targets.shape.empty()) {
    const Tensor all = labels(dataset);
    const auto [lowest, highest] = std::ranges::minmax(all.values<std::int64_t>());
    cause = fmt::format("has the label {}, and class numbers go from 0 to 65,535",
                        lowest < 0 ? lowest : highest);
  }
  throw DataError(fmt::format(
      "{}: {} {}; give --task classes for a class of each different number, --task regression for "
      "quantities, or name another with --target",
      path, target_text(dataset), cause));
}

}  // namespace

std::optional<TableTask> task_of_loss(const TrainFlags& flags) {
  if (flags.data.table.task != TableTask::automatic) return {};
  if (!flags.loss || flags.loss == Loss::mean) return {};
  const bool measures = flags.loss == Loss::mse || flags.loss == Loss::mae;
  return measures ? TableTask::regression : TableTask::classes;
}

std::optional<TableTask> task_for_training(const Dataset& dataset, const TrainFlags& flags) {
  const Schema& schema = dataset.schema();
  if (flags.data.table.task != TableTask::automatic || !schema.contains("targets")) return {};
  const std::optional<TableTask> implied = task_of_loss(flags);
  const bool needs_quantities = implied == TableTask::regression;
  if (!table_layout(dataset).empty()) {
    return needs_quantities == schema.classes.empty() ? std::nullopt : implied;
  }
  if (!schema.classes.empty()) {
    return needs_quantities && are_called_by_numbers(schema.classes) ? implied : std::nullopt;
  }
  const SourceSpec& targets = schema["targets"];
  if (flags.loss == Loss::mean) return {};
  if (!targets.has_fixed_shape() || targets.shape.size() > 1) return {};
  const std::size_t width = targets.shape.empty() ? 1 : targets.shape[0];
  std::optional<TableTask> as_quantities;
  if (targets.dtype != DType::float32) as_quantities = TableTask::regression;
  if (needs_quantities || flags.loss == Loss::binary_cross_entropy) return as_quantities;
  if (!has_float_targets(dataset)) {
    return width > 1 ? std::optional(TableTask::classes) : std::nullopt;
  }
  if (implied) return implied;

  const std::vector<double> values = first_float_targets(dataset);
  if (width > 1) return are_one_hot(values, width) ? TableTask::classes : as_quantities;
  if (!are_few_whole_numbers(values)) return as_quantities;
  throw DataError(fmt::format(
      "{}: {} holds a few whole numbers as floats; give --task classes or --task regression, or "
      "name another with --target",
      shown_path(flags.data.path), target_text(dataset)));
}

void expect_targets(const Dataset& dataset, const DataFlags& flags) {
  if (!dataset.schema().contains("targets")) refuse_unlabelled(dataset, flags);
  const std::vector<std::string>& classes = dataset.schema().classes;
  if (classes.empty() && has_float_targets(dataset)) return;
  if (classes.empty()) refuse_numbers(dataset, shown_path(flags.path));
  const bool is_named = !account(dataset).target.empty();
  if (classes.size() == 1) {
    throw DataError(fmt::format("{}: training needs 2 or more classes, got 1: {} is always '{}'{}",
                                shown_path(flags.path), target_text(dataset), classes[0],
                                is_named ? "; name another with --target" : ""));
  }
  if (classes.size() <= most_plain_classes || 2 * classes.size() <= dataset.size()) return;
  if (!table_layout(dataset).empty()) {
    throw DataError(
        fmt::format("{}: {} has {} different labels in {} rows; name another column with --target",
                    shown_path(flags.path), target_text(dataset), classes.size(), dataset.size()));
  }
  if (is_named && flags.table.task == TableTask::automatic && are_called_by_numbers(classes)) {
    throw DataError(fmt::format(
        "{}: {} would have {} classes for {} examples; give --task regression or --task classes, "
        "or name another with --target",
        shown_path(flags.path), target_text(dataset), classes.size(), dataset.size()));
  }
}

}  // namespace headrace::cli
