#include "training/backend/devices/devices.h"

#include <charconv>
#include <optional>
#include <utility>
#include <vector>

#include "src/base/core/fail.h"
#include "src/profile/trace_log.h"
#include "training/backend/cpu/cpu_backend.h"
#include "training/backend/cuda/cuda_backend.h"
#include "training/backend/devices/automatic.h"

namespace headrace::detail {
namespace {

/// K for "KIND:K", and 0 for "KIND".
std::optional<unsigned> device_number(std::string_view device, std::string_view kind) {
  if (device == kind) return 0;
  if (!device.starts_with(kind) || device[kind.size()] != ':') return std::nullopt;
  const char* end = device.data() + device.size();
  unsigned number = 0;
  const auto [stop, error] = std::from_chars(device.data() + kind.size() + 1, end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

/// A GPU's phases overlap the spans of the thread that queued them, so each is a counter, which is
/// 1 while it runs.
PhaseListener phase_counters(const std::string& device, std::shared_ptr<TraceLog> trace) {
  if (!trace) return {};
  return [device, trace = std::move(trace)](Phase phase, Interval interval) {
    const auto name = fmt::format("{} {}", device, phase_names[static_cast<std::size_t>(phase)]);
    trace->add_counter(name, interval.begin, 1);
    trace->add_counter(name, interval.end, 0);
  };
}

std::unique_ptr<Backend> backend_on_gpu(unsigned number, std::shared_ptr<TraceLog> trace,
                                        bool tf32) {
  const GpuSurvey survey = survey_gpus();
  if (survey.gpus.empty()) fail<Error>("trainer: cannot use cuda:{}: {}", number, survey.problem);
  if (number >= survey.gpus.size()) {
    fail<Error>("trainer: cannot use cuda:{}: the last GPU is {}", number,
                survey.gpus.back().device);
  }
  const GpuDescription& gpu = survey.gpus[number];
  if (!gpu.problem.empty()) {
    fail<Error>("trainer: cannot use {} ({}): {}", gpu.device, gpu.name, gpu.problem);
  }
  return make_cuda_backend(static_cast<int>(number), phase_counters(gpu.device, std::move(trace)),
                           tf32);
}

}  // namespace

std::unique_ptr<Backend> make_backend(std::string_view device, std::size_t threads,
                                      std::shared_ptr<TraceLog> trace, bool tf32) {
  if (device == "auto") return make_backend(choose_device(0), threads, std::move(trace), tf32);
  if (const std::optional<unsigned> number = device_number(device, "cuda")) {
    return backend_on_gpu(*number, std::move(trace), tf32);
  }
  if (!device_number(device, "cpu")) {
    fail<UsageError>("trainer: there is no device '{}'; use auto, cpu, cpu:K, cuda or cuda:K",
                     device);
  }
  return make_cpu_backend(threads, std::move(trace), std::string(device));
}

std::string device_of_rank(std::string_view device, std::size_t local_rank) {
  if (device == "auto") return choose_device(local_rank);
  if (device != "cuda") return std::string(device);
  std::vector<GpuDescription> gpus = survey_gpus().gpus;
  std::erase_if(gpus, [](const GpuDescription& gpu) { return !gpu.problem.empty(); });
  return gpus.empty() ? std::string(device) : gpus[local_rank % gpus.size()].device;
}

}  // namespace headrace::detail
