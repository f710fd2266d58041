#include "train_data.h"

#include <algorithm>
#include <functional>
#include <iostream>
#include <numeric>
#include <sstream>

#include <fmt/core.h>

#include "data.h"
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

void expect_targets(const Dataset& dataset, const std::string& path) {
  const Schema& schema = dataset.schema();
  const bool is_table = !table_layout(dataset).empty();
  if (!schema.contains("targets")) {
    throw DataError(path + ": it has no labels; " +
                    (is_table ? "name a column that has them with --target"
                              : "expected a folder for each class, names such as cat.0.jpg, or an "
                                "IDX file of labels"));
  }
  const std::size_t classes = schema.classes.size();
  const DType dtype = schema["targets"].dtype;
  const bool are_floats = to_string(dtype).find("float") != std::string_view::npos;
  if (classes == 0 && are_floats) return;
  if (classes < 2) {
    throw DataError(fmt::format("{}: training needs 2 or more classes, got {}", path, classes));
  }
  if (is_table && classes > 20 && 2 * classes > dataset.size()) {
    throw DataError(fmt::format(
        "{}: its target has {} different labels in {} rows; name another column with --target",
        path, classes, dataset.size()));
  }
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
Datasets hold_out_subset(const TrainFlags& flags) {
  const Dataset all = open_whole(flags.data, flags.data.path, {.split = flags.data.split});
  expect_targets(all, flags.data.path);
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
  if (same_split && !flags.valid_subset.empty()) return hold_out_subset(flags);

  const Dataset train = open_data(flags.data);
  expect_targets(train, flags.data.path);
  if (flags.valid_fraction) {
    const Split parts = split(train, {*flags.valid_fraction, flags.data.stream.seed});
    return {parts.train, parts.valid};
  }
  if (!elsewhere) return {train, std::nullopt};
  const std::string path = flags.valid.value_or(flags.data.path);
  const std::vector<std::string>& classes = train.schema().classes;
  const std::string layout = table_layout(train);
  const Dataset valid =
      open_whole(flags.data, path,
                 {.split = flags.valid_split, .classes = classes, .table = {.layout = layout}});
  if (!valid.schema().contains("targets")) {
    if (!layout.empty() || classes.empty()) throw DataError(path + ": it has no labels");
    throw DataError(fmt::format(
        "{}: it has no labels, or only a class that the training data lacks; expected folders or "
        "files named for classes such as '{}'",
        path, classes[0]));
  }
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
