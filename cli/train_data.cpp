#include "train_data.h"

#include <fmt/format.h>

#include "data.h"
#include "progress.h"
#include "train_targets.h"
#include "values.h"

namespace headrace::cli {
namespace {

/// For a second try, whose error would hide the first.
std::optional<Dataset> open_if_possible(const DataFlags& flags, const std::string& path,
                                        const OpenOptions& options) {
  try {
    return open_whole(flags, path, options);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// With `--valid`, a `--target` may be meant for only one of the two: the other is then data such
/// as a folder, which has no target to choose. `flags` lose the target if this is that one.
Dataset open_with_or_without_target(DataFlags& flags, const std::string& path,
                                    const OpenOptions& options) {
  if (flags.table.target.empty()) return open_whole(flags, path, options);
  try {
    return open_whole(flags, path, options);
  } catch (const UsageError&) {
    flags.table.target.clear();
    const std::optional<Dataset> dataset = open_if_possible(flags, path, options);
    if (!dataset || !dataset->schema().contains("targets")) throw;
    if (!account(*dataset).target.empty() || !table_layout(*dataset).empty()) throw;
    return *dataset;
  }
}

/// The loss answers a table's questions about its target. For other data, a loss for classes does
/// not say that folders or texts are classes.
Dataset open_for_loss(const TrainFlags& flags, DataFlags& data) {
  const auto open_split = [&] {
    const OpenOptions options{.split = data.split};
    return flags.valid ? open_with_or_without_target(data, data.path, options)
                       : open_whole(data, data.path, options);
  };
  try {
    return open_split();
  } catch (const Error&) {
    const std::optional<TableTask> implied = task_of_loss(flags);
    if (!implied) throw;
    data = flags.data;
    data.table.task = *implied;
    Dataset dataset = open_split();
    if (implied == TableTask::classes && table_layout(dataset).empty()) throw;
    return dataset;
  }
}

/// The whole split to train on. `data` become the flags that it was opened with.
Dataset open_training_split(const TrainFlags& flags, DataFlags& data) {
  Dataset all = open_for_loss(flags, data);
  if (const std::optional<TableTask> task = task_for_training(all, flags)) {
    data.table.task = *task;
    all = open_whole(data, data.path, {.split = data.split});
  }
  print_account(all);
  expect_targets(all, flags.data);
  return all;
}

/// Read as `train` was, with the flags `used`.
Dataset open_validation(const TrainFlags& flags, const Dataset& train, const DataFlags& used) {
  const std::string path = flags.valid.value_or(used.path);
  const std::string name = shown_path(path);
  const std::vector<std::string>& classes = train.schema().classes;
  OpenOptions options{.split = flags.valid_split, .classes = classes};
  options.table.layout = table_layout(train);
  if (has_quantities(train.schema())) options.table.task = TableTask::regression;
  const SourceSpec& targets = train.schema()["targets"];
  if (targets.dtype == DType::float32 && targets.shape == Shape{std::ssize(classes)} &&
      account(train).format == "image_list")
    options.table.task = TableTask::tags;
  DataFlags data = flags.data;
  data.table.task = used.table.task;
  if (path != used.path) data.list.root.clear();
  // What says how to read one kind of file does not hold for another.
  if (std::filesystem::path(name).extension() !=
      std::filesystem::path(shown_path(used.path)).extension()) {
    data.format.clear();
    data.list = {};
  }
  Dataset valid = used.table.target.empty() ? open_whole(data, path, options)
                                            : open_with_or_without_target(data, path, options);
  print_over_bar("and for validation:\n");
  print_account(valid);
  if (valid.schema().contains("targets")) return valid;
  if (!options.table.layout.empty() || classes.empty())
    throw DataError(name + ": it has no labels");
  throw DataError(fmt::format(
      "{}: it has no labels, or only a class that the training data lacks; expected folders or "
      "files named for classes such as '{}'",
      name, classes[0]));
}

}  // namespace

Dataset open_train_data(const TrainFlags& flags, RunOptions& options) {
  const std::string train_split = flags.data.split.empty() ? "train" : flags.data.split;
  const bool elsewhere = flags.valid || !flags.valid_split.empty();
  const bool same_split = !flags.valid && (!elsewhere || flags.valid_split == train_split);
  DataFlags used = flags.data;
  Dataset all = open_training_split(flags, used);
  const Dataset train = chosen_subset(flags.data, all);
  if (!flags.data.subset.empty()) {
    options.subset = parse_slice("--subset", flags.data.subset, all.size());
  }
  options.valid_fraction = flags.valid_fraction;
  if (same_split && !flags.valid_subset.empty()) {
    options.valid_subset = parse_slice("--valid-subset", flags.valid_subset, all.size());
  } else if (elsewhere) {
    const Dataset valid = open_validation(flags, train, used);
    const ExampleRange slice = parse_slice("--valid-subset", flags.valid_subset, valid.size());
    options.valid = subset(valid, slice.begin, slice.end);
  }
  return all;
}

}  // namespace headrace::cli
