#include <ostream>

#include <fmt/format.h>

#include "headrace/profile.h"
#include "src/text/sizes.h"

namespace headrace {
namespace {

void write_row(std::ostream& out, std::string_view label, std::string_view text) {
  out << fmt::format("{:<12}{}\n", label, text);
}

std::string delivered_text(const Profile& profile) {
  EpochProfile total;
  for (const EpochProfile& epoch : profile.epochs) {
    total.examples += epoch.examples;
    total.batches += epoch.batches;
    total.seconds += epoch.seconds;
  }
  if (total.batches == 0) return "nothing yet";
  return fmt::format("{} examples in {} batches and {:.2f} s: {:.0f} examples/s", total.examples,
                     total.batches, total.seconds,
                     static_cast<double>(total.examples) / total.seconds);
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Profile& profile) {
  using detail::size_text;
  const Percentiles& wait = profile.batch_wait_ms;
  write_row(out, "delivered", delivered_text(profile));
  write_row(out, "batch wait",
            fmt::format("p50 {:.3f} ms, p90 {:.3f} ms, p99 {:.3f} ms, max {:.3f} ms", wait.p50,
                        wait.p90, wait.p99, wait.max));
  write_row(out, "workers", std::to_string(profile.workers));
  write_row(out, "memory",
            fmt::format("{} at the peak, of a budget of {}", size_text(profile.peak_bytes),
                        size_text(profile.memory_budget)));
  if (const CacheProfile& cache = profile.cache; cache.hits + cache.misses > 0) {
    write_row(out, "cache",
              fmt::format("{} of {}; {} hits and {} misses", size_text(cache.bytes),
                          size_text(cache.capacity), cache.hits, cache.misses));
  }
  if (profile.oversized_count > 0) {
    write_row(out, "oversized",
              fmt::format("{} times an example did not fit in the budget and ran alone, first {}",
                          profile.oversized_count, fmt::join(profile.oversized_keys, ", ")));
  }
  std::string_view label = "plan";
  for (std::string_view lines = profile.plan; !lines.empty(); label = "") {
    const std::size_t length = std::min(lines.find('\n'), lines.size());
    write_row(out, label, lines.substr(0, length));
    lines.remove_prefix(std::min(length + 1, lines.size()));
  }
  return out;
}

}  // namespace headrace
