// What the profiler costs, as a share of the processor time of crop32 from a pack.
//
// The profiler cannot be turned off, so its work is replayed alone: the same calls, as often as a
// loader makes them for examples of the cost just measured.

#include <algorithm>
#include <ctime>
#include <iostream>
#include <vector>

#include <fmt/format.h>

#include "headrace/headrace.h"
#include "src/loader/work_estimates.h"
#include "src/loader/work_meter.h"
#include "src/plan/stage_timer.h"
#include "src/profile/recorder.h"
#include "src/system/machine/cores.h"

namespace headrace::detail {
namespace {

constexpr std::size_t batch_size = 128;
constexpr std::size_t batches = 1000;
constexpr int repetitions = 7;

/// For all threads.
double processor_seconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

double seconds_per_example(const DataStream& stream) {
  const double start = processor_seconds();
  Loader loader(stream);
  std::size_t examples = 0;
  while (examples < batches * batch_size) {
    for (const Batch& batch : loader) examples += batch.size();
  }
  return (processor_seconds() - start) / static_cast<double>(examples);
}

/// Every example is charged to each stage that can take a lap of its own, though most are not
/// upscaled and so take one lap less.
Costs replay_task(std::size_t rows, StageTimer& timer, WorkMeter& meter) {
  meter.observe({.busy_workers = 1, .has_compute = true}, clock_seconds());
  const Stopwatch time;
  Costs costs;
  timer.begin_task(costs, 6);
  for (std::size_t row = 0; row < rows; ++row) {
    timer.begin_example(row, true, 0);
    timer.count_pixels(1, 2);
    for (const std::size_t stage : {0, 1, 2, 4}) timer.charge(stage);
    if (timer.example().seconds > costs.slowest.seconds) costs.slowest = timer.example();
  }
  timer.end_task(time.seconds());
  meter.mark();
  meter.add(costs);
  meter.observe({.has_compute = true}, clock_seconds());
  return costs;
}

double profiler_seconds_per_example(double example_seconds, std::size_t workers) {
  WorkEstimates estimates(workers, batch_size);
  estimates.note_compute(1, example_seconds);
  StageTimer timer;
  WorkMeter meter(workers);
  Recorder recorder(workers);
  recorder.begin_epoch(0, 0);
  const double start = processor_seconds();
  for (std::size_t batch = 0; batch < batches; ++batch) {
    const Stopwatch wait;
    BatchSample sample{.index = batch, .examples = batch_size};
    for (std::size_t row = 0; row < batch_size; row += estimates.rows_per_task()) {
      sample.costs +=
          replay_task(std::min(estimates.rows_per_task(), batch_size - row), timer, meter);
    }
    // As it waits, and as it takes.
    for (int turn = 0; turn < 2; ++turn) meter.observe({}, clock_seconds());
    sample.wait = wait.seconds();
    recorder.add_consumer_time(Stopwatch().seconds());
    recorder.add_batch(sample);
  }
  return (processor_seconds() - start) / (batches * batch_size);
}

void measure(const char* pack) {
  const DataStream stream = DataStream(open(pack), ShuffledScheme{batch_size}) |
                            MinimumImageDimensions(256, 256) | RandomFixedSizeCrop(32, 32) |
                            ScaleAndShift(1.0 / 255, 0) | Flatten();
  seconds_per_example(stream);  // Brings the pack into the page cache.
  std::vector<double> shares;
  for (int turn = 0; turn < repetitions; ++turn) {
    const double whole = seconds_per_example(stream);
    const double part = profiler_seconds_per_example(whole, available_cores());
    std::cout << fmt::format("an example {:.2f} us, its profiling {:.3f} us\n", 1e6 * whole,
                             1e6 * part);
    shares.push_back(100 * part / whole);
  }
  std::ranges::sort(shares);
  std::cout << fmt::format("overhead {:.2f}% (median of {}; {:.2f}% to {:.2f}%)\n",
                           shares[shares.size() / 2], repetitions, shares.front(), shares.back());
}

}  // namespace
}  // namespace headrace::detail

int main(int count, char** arguments) {
  if (count != 2) {
    std::cerr << "usage: profiler_overhead PACK\n";
    return 2;
  }
  try {
    headrace::detail::measure(arguments[1]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
