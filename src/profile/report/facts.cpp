#include "src/profile/report/facts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/base/text/escape.h"
#include "src/base/text/figures.h"
#include "src/base/text/sizes.h"

namespace headrace::detail {
namespace {

std::string delivered_text(const Profile& profile) {
  EpochProfile total;
  for (const EpochProfile& epoch : profile.epochs) {
    total.examples += epoch.examples;
    total.batches += epoch.batches;
    total.seconds += epoch.seconds;
  }
  if (total.batches == 0) return "nothing yet";
  if (profile.is_from_outside && total.examples == total.batches) {
    return fmt::format("{} batches in {:.2f} s: {} batches/s", total.batches, total.seconds,
                       rounded_text(static_cast<double>(total.batches) / total.seconds));
  }
  return fmt::format("{} examples in {} batches and {:.2f} s: {:.0f} examples/s", total.examples,
                     total.batches, total.seconds,
                     static_cast<double>(total.examples) / total.seconds);
}

std::vector<Fact> outside_facts(const Profile& profile) {
  std::vector<Fact> facts{{"delivered", delivered_text(profile)}};
  if (profile.workers > 0) facts.push_back({"workers", std::to_string(profile.workers)});
  facts.push_back(
      {"in all", fmt::format("{} waiting, first batches included, and {} in the consumer",
                             seconds_text(profile.batch_wait_ms.total / 1e3),
                             seconds_text(profile.consumer_ms.total / 1e3))});
  facts.push_back({"stages", "cannot be told apart from outside the loader"});
  return facts;
}

}  // namespace

std::vector<Fact> facts_of(const Profile& profile) {
  if (profile.is_from_outside) return outside_facts(profile);
  std::vector<Fact> facts;
  facts.push_back({"delivered", delivered_text(profile)});
  facts.push_back({"workers", std::to_string(profile.workers)});
  facts.push_back(
      {"memory", fmt::format("{} at the peak, of a budget of {}", size_text(profile.peak_bytes),
                             size_text(profile.memory_budget))});
  if (const ReadProfile& reads = profile.reads; reads.from_page_cache + reads.from_storage > 0) {
    facts.push_back(
        {"reads", fmt::format("{}: {} examples from the page cache, {} from storage",
                              size_text(reads.bytes), reads.from_page_cache, reads.from_storage)});
  }
  if (const CacheProfile& cache = profile.cache; cache.hits + cache.misses > 0) {
    facts.push_back({"cache", fmt::format("{} of {}; {} hits and {} misses", size_text(cache.bytes),
                                          size_text(cache.capacity), cache.hits, cache.misses)});
  }
  if (!profile.cache.refused.empty()) {
    facts.push_back({"not cached", fmt::format("'{}', which gives different results for one index",
                                               printable_text(profile.cache.refused))});
  }
  if (profile.oversized_count > 0) {
    const std::string keys = fmt::format("{}", fmt::join(profile.oversized_keys, ", "));
    facts.push_back(
        {"oversized",
         fmt::format("{} times an example did not fit in the budget and ran alone, first {}",
                     profile.oversized_count, printable_text(keys))});
  }
  if (!profile.bad.empty()) {
    const BadExample& first = profile.bad.front();
    facts.push_back(
        {"left out", fmt::format("{} times an example was bad, first {}: {}", profile.bad_count,
                                 printable_text(first.key), printable_text(first.error))});
  }
  return facts;
}

std::vector<NamedTimes> times_of(const Profile& profile) {
  std::vector<NamedTimes> times{
      {"batch wait", "the consumer's wait", &profile.batch_wait_ms, &BatchProfile::wait_ms}};
  if (!profile.is_from_outside) {
    times.push_back(
        {"ready after", "request to ready", &profile.batch_ready_ms, &BatchProfile::ready_ms});
  }
  times.push_back(
      {"consumer", "the consumer's own time", &profile.consumer_ms, &BatchProfile::consumer_ms});
  return times;
}

}  // namespace headrace::detail
