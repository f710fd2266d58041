#include "settings.h"

#include <sstream>

#include "headrace/error.h"

namespace headrace::bench {
namespace {

/// A `name=value` from the command line.
class Argument {
 public:
  explicit Argument(std::string text) : text_(std::move(text)) {}

  /// Gives the value to `setting` if the argument has this name.
  void offer(const std::string& name, auto& setting) {
    if (text_.starts_with(name + '=')) is_taken_ = parse(text_.substr(name.size() + 1), setting);
  }

  bool is_taken() const { return is_taken_; }

 private:
  static bool parse(const std::string& value, std::string& setting) {
    setting = value;
    return true;
  }

  static bool parse(const std::string& value, auto& setting) {
    std::istringstream stream(value);
    return !value.starts_with('-') && stream >> setting && stream.eof();
  }

  std::string text_;
  bool is_taken_ = false;
};

}  // namespace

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
