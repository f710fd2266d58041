// Consumes batches as settings.h describes, and prints a line of JSON for each and one for the run.
// The scripts in bench/ choose the settings and do the statistics.
//
// usage: bench_consumer data=PATH [NAME=VALUE...]

#include <cstdio>
#include <exception>
#include <fstream>
#include <memory>
#include <optional>
#include <thread>

#include <fmt/format.h>

#include "bench/common/clock.h"
#include "feed.h"
#include "headrace/headrace.h"
#include "memory_watch.h"
#include "settings.h"
#include "synchronous_reader.h"

namespace headrace::bench {
namespace {

/// Every batch is full, so that each is the same work.
Scheme scheme_for(const Settings& settings) {
  if (settings.block_shuffle) {
    return BlockShuffledScheme{
        .batch_size = settings.batch_size, .drop_last = true, .allow_sorted = true};
  }
  return ShuffledScheme{.batch_size = settings.batch_size, .drop_last = true};
}

Dataset empty_examples(std::size_t count) {
  const Tensor bytes(std::vector<std::uint8_t>(count), {static_cast<std::int64_t>(count)});
  return ArrayDataset({{"features", bytes}});
}

Dataset open_data(const Settings& settings) {
  if (settings.data.empty()) return empty_examples(settings.empty_examples);
  return open(settings.data, {.table = {.memory_limit = settings.table_memory_limit}});
}

Pipeline pipeline_for(const Dataset& data, const Settings& settings) {
  if (settings.fit_table) return fit(choose_preprocessing(data).pipeline, data);
  Pipeline pipeline = parse_pipeline(settings.pipeline);
  if (settings.example_seconds == 0) return pipeline;
  const auto sleep = [time = Seconds(settings.example_seconds)](Tensor features) {
    std::this_thread::sleep_for(time);
    return features;
  };
  return pipeline | Mapping(sleep, {.name = "sleep", .which_sources = {"features"}}) |
         parse_pipeline(settings.pipeline_after_sleep);
}

std::unique_ptr<Feed> make_feed(const Dataset& data, const Settings& settings) {
  if (!settings.decoded_file.empty()) {
    return std::make_unique<SynchronousReader>(data, settings.decoded_file, settings.batch_size);
  }
  return std::make_unique<LoaderFeed>(
      DataStream(data, scheme_for(settings)) | pipeline_for(data, settings),
      LoaderOptions{.workers = settings.workers,
                    .memory_budget = settings.memory_budget,
                    .cache_bytes = settings.cache_bytes});
}

/// Returns whether the settings ask for a warm-up.
bool warm_up(Feed& feed, const Settings& settings) {
  const Clock::time_point start = Clock::now();
  std::size_t batches = 0;
  while (batches < settings.warm_up_batches || seconds_since(start) < settings.warm_up_seconds) {
    feed.next();
    ++batches;
  }
  return batches > 0;
}

Seconds pause_after(std::size_t batch, const Settings& settings) {
  const bool stalls = settings.stall_every > 0 && batch % settings.stall_every == 0;
  return Seconds(settings.step_seconds + (stalls ? settings.stall_seconds : 0));
}

void run(const Settings& settings) {
  std::optional<MemoryWatch> memory;
  if (settings.watch_memory) memory.emplace();

  const Clock::time_point opening = Clock::now();
  const Dataset data = open_data(settings);
  const double data_seconds = seconds_since(opening);
  const std::unique_ptr<Feed> feed = make_feed(data, settings);
  const double open_seconds = seconds_since(opening);
  const bool is_warmed_up = warm_up(*feed, settings);

  const Clock::time_point start = Clock::now();
  if (is_warmed_up) feed->start_afresh();
  for (std::size_t batch = 0; batch < settings.batches; ++batch) {
    const Clock::time_point asked = Clock::now();
    const std::size_t examples = feed->next();
    const double wait = seconds_since(asked);
    const double arrival = seconds_since(start);
    const auto step_end = Clock::now() + pause_after(batch, settings);
    const std::uint64_t checksum = settings.checksums ? feed->checksum() : 0;
    std::this_thread::sleep_until(step_end);
    fmt::print(R"({{"examples": {}, "wait": {}, "arrival": {}, "anonymous_bytes": {}, )"
               R"("checksum": {}}})"
               "\n",
               examples, wait, arrival, memory ? memory->take_peak() : 0, checksum);
    if (settings.flush) std::fflush(stdout);
    if (arrival >= settings.seconds) break;
  }

  const Profile profile = feed->profile();
  if (!settings.html.empty() && !(std::ofstream(settings.html) << to_html(profile) << std::flush)) {
    throw IoError(settings.html + ": cannot write");
  }
  fmt::print(R"({{"open_seconds": {}, "data_seconds": {}, "peak_bytes": {}, "cache_bytes": {}, )"
             R"("lock_seconds": {}}})"
             "\n",
             open_seconds, data_seconds, profile.peak_bytes, profile.cache.bytes,
             profile.lock_seconds);
}

}  // namespace
}  // namespace headrace::bench

int main(int argc, char** argv) {
  try {
    headrace::bench::run(headrace::bench::parse_settings({argv + 1, argv + argc}));
    return 0;
  } catch (const headrace::UsageError& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
