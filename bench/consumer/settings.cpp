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
    argument.offer("slow_after", settings.slow_after);
    argument.offer("latency_seconds", settings.latency_seconds);
    argument.offer("bytes_per_second", settings.bytes_per_second);
    argument.offer("one_at_a_time", settings.one_at_a_time);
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
