#include "train_data.h"

#include <algorithm>
#include <functional>
#include <iostream>
#include <numeric>
#include <sstream>

#include <fmt/core.h>

#include "data.h"
#include "progress.h"
#include "train_targets.h"
#include "values.h"

namespace headrace::cli {
namespace {

struct Datasets {
  Dataset train;
  std::optional<Dataset> valid;
};

/// The source that the trainer learns from.
const SourceSpec& features_of(const Schema& schema) {
  if (schema.contains("features") || schema.sources.size() != 2) return schema["features"];
  return schema.sources[schema.sources[0].name == "targets" ? 1 : 0];
}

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

/// The trainer would refuse the same, but only after a whole epoch of training.
void expect_same_features(const DataStream& train, const DataStream& valid) {
  for (const char* ids : {"categories", "wide"}) {
    const bool is_ours = train.schema().contains(ids);
    if (is_ours == valid.schema().contains(ids) &&
        (!is_ours || train.schema()[ids] == valid.schema()[ids])) {
      continue;
    }
    throw UsageError(fmt::format("validation would not get the '{}' that training gets", ids));
  }
  const bool has_ids = train.schema().contains("categories") || train.schema().contains("wide");
  if (has_ids && !train.schema().contains("features")) return;
  const SourceSpec& ours = features_of(train.schema());
  const SourceSpec& theirs = features_of(valid.schema());
  const auto width = [](const SourceSpec& source) {
    if (!source.has_fixed_shape()) return varying;
    return std::reduce(source.shape.begin(), source.shape.end(), std::int64_t{1},
                       std::multiplies());
  };
  if (ours.dtype == theirs.dtype && width(ours) == width(theirs)) return;
  throw UsageError(fmt::format("validation would get '{}', but training gets '{}'",
                               to_string(theirs), to_string(ours)));
}

/// Validation examples from the training data's own split are never trained on.
Datasets hold_out_subset(const TrainFlags& flags, const Dataset& all) {
  const Slice valid = parse_slice("--valid-subset", flags.valid_subset, all.size());
  const Dataset held_out = subset(all, valid.begin, valid.end);
  if (flags.data.subset.empty()) {
    if (held_out.size() == all.size()) {
      throw UsageError("--valid-subset leaves nothing to train on");
    }
    return {concatenate({subset(all, 0, valid.begin), subset(all, valid.end, all.size())}),
            held_out};
  }
  const Slice train = parse_slice("--subset", flags.data.subset, all.size());
  if (std::max(train.begin, valid.begin) < std::min(train.end, valid.end)) {
    throw UsageError("--subset and --valid-subset overlap");
  }
  return {subset(all, train.begin, train.end), held_out};
}

Datasets open_datasets(const TrainFlags& flags) {
  const std::string train_split = flags.data.split.empty() ? "train" : flags.data.split;
  const bool elsewhere = flags.valid || !flags.valid_split.empty();
  const bool same_split = !flags.valid && (!elsewhere || flags.valid_split == train_split);
  DataFlags used = flags.data;
  const Dataset all = open_training_split(flags, used);
  if (same_split && !flags.valid_subset.empty()) return hold_out_subset(flags, all);

  const Dataset train = chosen_subset(flags.data, all);
  if (flags.valid_fraction) {
    const Split parts = split(train, {*flags.valid_fraction, flags.data.stream.seed});
    return {parts.train, parts.valid};
  }
  if (!elsewhere) return {train, std::nullopt};
  const Dataset valid = open_validation(flags, train, used);
  const Slice slice = parse_slice("--valid-subset", flags.valid_subset, valid.size());
  return {train, subset(valid, slice.begin, slice.end)};
}

Pipeline choose_for_table(const Dataset& train) {
  const Preprocessing chosen = choose_preprocessing(train);
  std::stringstream lines;
  lines << chosen;
  const char* heading = "columns";
  for (std::string line; std::getline(lines, line); heading = "") {
    std::cerr << fmt::format("{:<12}{}\n", heading, line);
  }
  return chosen.pipeline;
}

Pipeline choose_pipeline(const Dataset& train) {
  if (!table_layout(train).empty()) return choose_for_table(train);
  const SourceSpec& features = features_of(train.schema());
  if (features.dtype != DType::uint8) return Cast(DType::float32) | Flatten();
  if (!features.is_ragged()) return ScaleAndShift(1.0 / 255, 0) | Flatten();
  return Resize(32, 32) | RandomFlip() | ScaleAndShift(2.0 / 255, -1) | Flatten();
}

}  // namespace

TrainStreams open_train_streams(const TrainFlags& flags, const Ranks& ranks) {
  const DataFlags& data = flags.data;
  Pipeline unfitted = parse_pipeline(data.pipeline.value_or(""));
  Pipeline valid_pipeline = parse_pipeline(flags.valid_pipeline.value_or(""));
  const auto [train, valid] = open_datasets(flags);
  if (flags.valid_pipeline && !valid) throw UsageError("--valid-pipeline needs validation data");
  if (!data.pipeline) unfitted = choose_pipeline(train);
  const Pipeline pipeline = fit(unfitted, train);
  valid_pipeline = flags.valid_pipeline ? fit(valid_pipeline, train) : pipeline.for_evaluation();

  TrainStreams streams{DataStream(train, shuffled_scheme(data), data.stream) | pipeline,
                       {},
                       train.size(),
                       valid ? valid->size() : 0,
                       table_layout(train),
                       unfitted};
  if (valid) {
    // Each good example counts exactly once: none is drawn twice, or left to a mere --shard.
    StreamOptions options = data.stream;
    options.shard = ranks.shard();
    options.on_error = without_substitutes(options.on_error);
    streams.valid = DataStream(*valid, SequentialScheme{data.batch_size}, options) | valid_pipeline;
    expect_same_features(streams.train, *streams.valid);
  }
  return streams;
}

}  // namespace headrace::cli
