#include "data.h"

#include "values.h"

namespace headrace::cli {

Dataset open_whole(const DataFlags& flags, const std::string& path, OpenOptions options) {
  const std::string layout = std::move(options.table.layout);
  const TableTask task = options.table.task;
  options.table = flags.table;
  options.format = flags.format;
  options.encoding = flags.encoding;
  if (!layout.empty()) options.table.layout = layout;
  if (task != TableTask::automatic) options.table.task = task;
  options.table.workers = flags.loader.workers;
  options.table.memory_limit = flags.loader.memory_budget / 2;
  Dataset all = open(path, options);
  return flags.ignore_orientation ? ignore_orientation(all) : all;
}

Dataset open_data(const DataFlags& flags, const std::vector<std::string>& classes) {
  Dataset all = open_whole(flags, flags.path, {.split = flags.split, .classes = classes});
  if (all.size() == 0) throw DataError(flags.path + ": there are no examples in it");
  if (flags.subset.empty()) return all;
  const Slice slice = parse_slice("--subset", flags.subset, all.size());
  return subset(all, slice.begin, slice.end);
}

Scheme shuffled_scheme(const DataFlags& flags) {
  if (flags.balance_classes) return ClassBalancedScheme{flags.batch_size};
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

OnError without_substitutes(OnError on_error) {
  return on_error == OnError::substitute ? OnError::skip : on_error;
}

std::size_t known_examples(const DataStream& stream) {
  return stream.is_sequential() ? 0 : stream.examples_per_epoch();
}

}  // namespace headrace::cli
