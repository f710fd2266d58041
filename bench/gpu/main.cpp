// What scripts/check-gpu builds. It uses no library but NVIDIA's.
//
// usage: gpu_check                                           checks each GPU's kernels
//        gpu_check SECONDS EXAMPLES TABLE_ROWS IDS WIDTH...  times a `BareNetwork` on the first

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "headrace/error.h"
#include "training/backend/check/bare_network.h"
#include "training/backend/cuda/cuda_backend.h"

namespace {

using namespace headrace;
using namespace headrace::detail;

std::vector<GpuDescription> usable_gpus() {
  const GpuSurvey survey = survey_gpus();
  if (survey.gpus.empty()) throw Error(survey.problem);
  for (const GpuDescription& gpu : survey.gpus) {
    if (!gpu.problem.empty()) throw Error(gpu.device + " (" + gpu.name + "): " + gpu.problem);
  }
  return survey.gpus;
}

bool check_gpus(const std::vector<GpuDescription>& gpus) {
  bool is_right = true;
  for (int number = 0; number < std::ssize(gpus); ++number) {
    const GpuDescription& gpu = gpus[number];
    std::printf("%s: %s, compute capability %s\n", gpu.device.c_str(), gpu.name.c_str(),
                gpu.compute_capability.c_str());
    for (const KernelCheck& check :
         check_kernels(*make_cuda_backend(number), CheckSize::large, gpu.device)) {
      std::printf("  %-20s%9zu values  %s%s\n", check.name.c_str(), check.values,
                  check.failure.empty() ? "ok" : "FAILED: ", check.failure.c_str());
      is_right = is_right && check.failure.empty();
    }
  }
  return is_right;
}

/// Prints the median and the range of five windows, after one that warms up.
void time_steps(const check::BareShape& shape, double window_seconds) {
  const auto backend = make_cuda_backend(0);
  check::Trial trial(*backend, CheckSize::large);
  check::BareNetwork network(trial, shape);
  std::vector<check::BareBatch> batches;
  while (batches.size() < 8) batches.emplace_back(trial, shape);
  const auto microseconds_a_step = [&] {
    const Stopwatch time;
    std::size_t steps = 0;
    while (steps == 0 || time.seconds() < window_seconds) {
      network.step(batches[steps++ % batches.size()]);
    }
    backend->wait();
    // The updates would have been skipped.
    if (!std::isfinite(backend->take_tally().loss)) throw Error("the loss is not finite");
    return time.seconds() * 1e6 / steps;
  };
  microseconds_a_step();
  std::array<double, 5> times{};
  std::ranges::generate(times, microseconds_a_step);
  std::ranges::sort(times);
  std::printf("%.0f (%.0f-%.0f)\n", times[2], times.front(), times.back());
}

check::BareShape shape_of(const std::vector<std::string>& words) {
  if (words.size() < 5) throw UsageError("expected SECONDS EXAMPLES TABLE_ROWS IDS WIDTH...");
  check::BareShape shape{{}, std::stoul(words[1]), std::stoul(words[2]), std::stoul(words[3])};
  for (const std::string& width : std::span(words).subspan(4)) {
    shape.widths.push_back(std::stoul(width));
  }
  const bool has_table = shape.table_rows > 0;
  if (shape.examples == 0 || std::ranges::min(shape.widths) == 0 ||
      has_table != (shape.ids_an_example > 0) || (!has_table && shape.widths.size() < 2)) {
    throw UsageError("expected examples, and a layer or a table with ids");
  }
  return shape;
}

}  // namespace

int main(int count, char** arguments) {
  try {
    const std::vector<GpuDescription> gpus = usable_gpus();
    if (count == 1) return check_gpus(gpus) ? 0 : 1;
    time_steps(shape_of({arguments + 1, arguments + count}), std::stod(arguments[1]));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpu_check: %s\n", error.what());
    return 1;
  }
}
