#include "data.h"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>

#include "headrace/paths.h"
#include "progress.h"
#include "values.h"

namespace headrace::cli {
namespace {

/// Classes in byte order got their numbers from that order, which says nothing of what another
/// file's numbers mean.
void refuse_counted_classes(const Dataset& dataset, const std::string& path) {
  const std::vector<std::string>& classes = dataset.schema().classes;
  if (!account(dataset).first_label || !std::ranges::is_sorted(classes)) return;
  throw DataError(fmt::format(
      "{}: the labels are bare numbers, and the classes have names; label by name, or if the "
      "numbers count from '{}' to '{}' in byte order, give the first one's with --first-label",
      path, classes.front(), classes.back()));
}

}  // namespace

Dataset open_whole(const DataFlags& flags, const std::string& path, OpenOptions options) {
  const std::string layout = std::move(options.table.layout);
  const TableTask task = options.table.task;
  options.table = flags.table;
  options.format = flags.format;
  options.encoding = flags.encoding;
  options.first_label = flags.first_label;
  options.disk_cache = flags.disk_cache;
  if (!flags.classes.empty() && !options.classes.empty() && flags.classes != options.classes) {
    throw UsageError("--classes: the model has its own classes, and they are others");
  }
  if (!flags.classes.empty()) options.classes = flags.classes;
  const bool are_classes_found = flags.classes.empty() && !options.first_label;
  if (!layout.empty()) options.table.layout = layout;
  if (task != TableTask::automatic) options.table.task = task;
  if (options.table.task == TableTask::automatic && !options.classes.empty()) {
    options.table.task = TableTask::classes;
  }
  options.table.workers = flags.loader.workers;
  options.table.memory_limit = flags.loader.memory_budget / 2;
  const bool is_list = !flags.list.path_column.empty() || !flags.list.root.empty();
  Dataset all = is_list ? ImageList(path, options, flags.list) : open(path, options);
  if (are_classes_found) refuse_counted_classes(all, shown_path(path));
  if (flags.accept_damage) all = accept_damage(all);
  return flags.ignore_orientation ? ignore_orientation(all) : all;
}

void print_account(const Dataset& dataset) {
  std::ostringstream lines;
  lines << account(dataset);
  print_over_bar(lines.str());
}

bool has_quantities(const Schema& schema) {
  if (!schema.classes.empty() || !schema.contains("targets")) return false;
  const SourceSpec& targets = schema["targets"];
  return targets.dtype == DType::float32 && targets.has_fixed_shape() && targets.shape.size() < 2;
}

Dataset chosen_subset(const DataFlags& flags, const Dataset& all) {
  if (all.size() == 0) throw DataError(shown_path(flags.path) + ": there are no examples in it");
  if (flags.subset.empty()) return all;
  const ExampleRange slice = parse_slice("--subset", flags.subset, all.size());
  return subset(all, slice.begin, slice.end);
}

Dataset open_data(const DataFlags& flags, const std::vector<std::string>& classes) {
  const Dataset all = open_whole(flags, flags.path, {.split = flags.split, .classes = classes});
  print_account(all);
  return chosen_subset(flags, all);
}

Scheme shuffled_scheme(const DataFlags& flags) {
  if (flags.balance_classes) return ClassBalancedScheme{flags.batch_size};
  if (flags.repeats > 1)
    return RepeatedScheme{.batch_size = flags.batch_size, .repeats = flags.repeats};
  if (!flags.block_shuffle) return ShuffledScheme{flags.batch_size};
  BlockShuffledScheme scheme = flags.blocks;
  scheme.batch_size = flags.batch_size;
  return scheme;
}

DataStream open_stream(const DataFlags& flags, const Scheme& scheme) {
  // First, so that a slip in the text does not wait for a large folder to be listed.
  const Pipeline pipeline = parse_pipeline(flags.pipeline.value_or(""));
  const Dataset dataset = open_data(flags);
  return DataStream(dataset, scheme, flags.stream) | fit(pipeline, dataset);
}

std::size_t known_examples(const DataStream& stream) {
  return stream.is_sequential() ? 0 : stream.examples_per_epoch();
}

}  // namespace headrace::cli
