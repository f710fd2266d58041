// The loader and its profile.

#include <chrono>
#include <sstream>

#include "define.h"
#include "module.h"

namespace headrace::python {

/// Where a loop is. The package passes it only to the loader that made it.
struct LoopPlace {
  std::shared_ptr<Loader::Iterator> iterator;
};

HEADRACE_HANDLE(LoopPlace);
HEADRACE_RECORD(HistogramBin, low_ms, high_ms, count);
HEADRACE_RECORD(Distribution, p50, p90, p99, max, total, histogram);
HEADRACE_RECORD(EpochProfile, epoch, examples, batches, seconds);
HEADRACE_RECORD(StageProfile, name, busy_seconds, starved_seconds, blocked_seconds);
HEADRACE_RECORD(ReadProfile, bytes, from_page_cache, from_storage);
HEADRACE_RECORD(CacheProfile, capacity, bytes, hits, misses, refused);
HEADRACE_RECORD(Profile, verdict, epochs, batch_wait_ms, batch_ready_ms, consumer_ms, timeline,
                stages, slowest, reads, cache, workers, memory_budget, peak_bytes, oversized_count,
                oversized_keys, bad_count, bad, plan, lock_seconds, is_from_outside);
HEADRACE_RECORD(Curve, name, values, plot);
HEADRACE_RECORD(HtmlOptions, title, curves, evaluation);
HEADRACE_HANDLE(LoopProfiler);
HEADRACE_RECORD(LoopProfilerOptions, name, workers, batch_advice, start_advice);
HEADRACE_RECORD(TraceOptions, most_events);

namespace {

/// It gives one array, by any name, since that form is shared and not copied.
using Allocate = std::function<std::vector<Source>(std::size_t bytes)>;

Loader make_loader(const DataStream& stream, LoaderOptions options, const Allocate& allocate) {
  if (!allocate) return Loader(stream, options);
  options.allocate_batch = [allocate](std::size_t bytes) -> std::shared_ptr<std::byte> {
    const auto block = std::make_shared<Tensor>(std::get<Tensor>(allocate(bytes).at(0).data));
    return {block, block->bytes().data()};
  };
  return Loader(stream, options);
}

/// Throws `Cancelled` after `timeout` seconds, unless that is 0.
std::optional<Batch> next_batch(Loader& /*in_use*/, const LoopPlace& place, double timeout) {
  std::optional<InterruptionCheck> check;
  if (timeout > 0) {
    check.emplace([timeout, start = std::chrono::steady_clock::now()] {
      check_signals();
      const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
      if (waited.count() > timeout) throw Cancelled("loader: the batch has taken too long");
    });
  }
  Loader::Iterator& iterator = *place.iterator;
  if (++iterator == Loader::end()) return std::nullopt;
  return *iterator;
}

void bind_profile(nb::module_& module) {
  define(module, "profile_text", {"profile"}, [](const Profile& profile) {
    std::ostringstream text;
    text << profile;
    return text.str();
  });
  define(module, "profile_html", {"profile", "options"}, &to_html);
  const nb::class_<Own<Trace>> trace(module, "Trace");
  define(module, "trace", {"options"}, [](const TraceOptions& options) { return Trace(options); });
  define(trace, "json", [](const Trace& self) {
    std::ostringstream json;
    self.write_json(json);
    return Bytes{json.str()};
  });
}

/// The GIL guards it, so that its lock is never held at a fork.
void bind_loop_profiler(nb::module_& module) {
  constexpr Runs quickly = Runs::with_gil;
  const nb::class_<LoopProfiler> profiler(module, "LoopProfiler");
  define<quickly>(module, "loop_profiler", {"options"},
                  [](const LoopProfilerOptions& options) { return LoopProfiler(options); });
  define<quickly>(profiler, "begin_epoch", {"self", "now"},
                  [](LoopProfiler self, double now) { self.begin_epoch(now); });
  define<quickly>(profiler, "add_batch", {"self", "now", "wait", "examples"},
                  [](LoopProfiler self, double now, double wait, std::size_t examples) {
                    return self.add_batch(now, wait, examples);
                  });
  define<quickly>(profiler, "add_consumer_time", {"self", "seconds"},
                  [](LoopProfiler self, double seconds) { self.add_consumer_time(seconds); });
  define<quickly>(profiler, "end_epoch", {"self", "now", "wait"},
                  [](LoopProfiler self, double now, double wait) { self.end_epoch(now, wait); });
  define<quickly>(profiler, "profile", [](const LoopProfiler& self) { return self.profile(); });
}

}  // namespace

void bind_loader(nb::module_& module) {
  module.def("available_memory", &available_memory);
  module.def("size_in_bytes",
             [](const char* name, nb::handle size) { return size_from(size, name); });
  const nb::class_<LoopPlace> place(module, "Place");
  nb::class_<Own<Loader>> loader(module, "Loader");
  define(module, "loader", {"stream", "options", "allocate"}, &make_loader);
  define(loader, "begin", [](Loader& self) {
    return LoopPlace{std::make_shared<Loader::Iterator>(self.before_begin())};
  });
  define(loader, "next", {"self", "place", "timeout"}, &next_batch);
  define(loader, "request", {"self", "indices", "draws"},
         [](Loader& self, const Tensor& indices, std::uint64_t draws) {
           const auto values = indices.values<std::uint64_t>();
           self.request({values.begin(), values.end()}, draws);
         });
  define(loader, "next_epoch", [](const Loader& self) { return self.next_epoch(); });
  define(loader, "set_epoch", {"self", "epoch", "first_batch"},
         [](Loader& self, std::uint64_t epoch, std::size_t first_batch) {
           self.set_epoch(epoch, first_batch);
         });
  define(loader, "state", [](const Loader& self) { return self.state(); });
  define(loader, "restore", {"self", "state"},
         [](Loader& self, const std::string& state) { self.restore(state); });
  define(loader, "profile",
         [](const std::shared_ptr<const Loader>& self) { return self->profile(); });
  loader.def("close", &Own<Loader>::close);
  bind_profile(module);
  bind_loop_profiler(module);
}

}  // namespace headrace::python
