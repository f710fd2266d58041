#include "settings.h"

#include "bench/common/argument.h"
#include "headrace/error.h"

namespace headrace::bench {

Settings parse_settings(std::span<char* const> arguments) {
  Settings settings;
  for (const std::string text : arguments) {
    Argument argument(text);
    argument.offer("data", settings.data);
    argument.offer("empty_examples", settings.empty_examples);
    argument.offer("pipeline", settings.pipeline);
    argument.offer("batch_size", settings.batch_size);
    argument.offer("block_shuffle", settings.block_shuffle);
    argument.offer("example_seconds", settings.example_seconds);
    argument.offer("pipeline_after_sleep", settings.pipeline_after_sleep);
    argument.offer("table_memory_limit", settings.table_memory_limit);
    argument.offer("fit_table", settings.fit_table);
    argument.offer("workers", settings.workers);
    argument.offer("memory_budget", settings.memory_budget);
    argument.offer("cache_bytes", settings.cache_bytes);
    argument.offer("decoded_file", settings.decoded_file);
    argument.offer("warm_up_batches", settings.warm_up_batches);
    argument.offer("warm_up_seconds", settings.warm_up_seconds);
    argument.offer("batches", settings.batches);
    argument.offer("seconds", settings.seconds);
    argument.offer("step_seconds", settings.step_seconds);
    argument.offer("stall_every", settings.stall_every);
    argument.offer("stall_seconds", settings.stall_seconds);
    argument.offer("checksums", settings.checksums);
    argument.offer("flush", settings.flush);
    argument.offer("watch_memory", settings.watch_memory);
    argument.offer("html", settings.html);
    if (!argument.is_taken()) throw UsageError("expected a setting as name=value, got " + text);
  }
  if (settings.data.empty() == (settings.empty_examples == 0)) {
    throw UsageError("expected either data=PATH or empty_examples=COUNT");
  }
  return settings;
}

}  // namespace headrace::bench
