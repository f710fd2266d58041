#include "settings.h"

#include <stdexcept>

#include "bench/common/argument.h"

namespace headrace::bench {

void MountSettings::set(const std::string& text) {
  Argument argument(text);
  argument.offer("latency_ms", latency_ms);
  argument.offer("bytes_per_second", bytes_per_second);
  argument.offer("one_at_a_time", one_at_a_time);
  argument.offer("uncached", uncached);
  argument.offer("lists_attributes", lists_attributes);
  argument.offer("open_failures", open_failures);
  argument.offer("read_failures", read_failures);
  argument.offer("error", error);
  argument.offer("writable", writable);
  argument.offer("renames", renames);
  argument.offer("locks", locks);
  if (!argument.is_taken()) {
    throw std::invalid_argument("expected a setting as name=value, got " + text);
  }
}

}  // namespace headrace::bench
