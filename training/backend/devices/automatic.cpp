#include "training/backend/devices/automatic.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include "headrace/error.h"
#include "headrace/literals.h"
#include "src/system/threads/fork_lock.h"
#include "training/backend/check/trial.h"
#include "training/backend/cuda/cuda_backend.h"

namespace headrace::detail {
namespace {

/// By the GPUs' numbers.
using Reasons = std::map<std::size_t, std::string>;

/// Under `ForkLock<Reasons>`.
Reasons& latest_reasons() {
  static Reasons reasons;
  return reasons;
}

/// Empty if there is none.
std::string reason_to_pass_over(int number, const GpuDescription& gpu) {
  try {
    // The model's needs are not known yet, so this only tells a GPU that others have filled.
    const std::size_t free = free_gpu_memory(number);
    if (free < std::min<std::size_t>(1_GiB, gpu.memory_bytes / 4)) {
      return fmt::format("it is full: {} of {} MiB are free", free >> 20, gpu.memory_bytes >> 20);
    }
    const std::unique_ptr<Backend> backend = make_cuda_backend(number);
    const KernelCheck steps =
        check::Trial(*backend, CheckSize::small).run("", gpu.device, &check::check_steps);
    return steps.failure.empty() ? "" : "it fails a few known steps: " + steps.failure;
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

std::string choose_device(std::size_t turn) {
  const std::vector<GpuDescription> gpus = survey_gpus().gpus;
  std::vector<int> usable;
  for (int number = 0; number < std::ssize(gpus); ++number) {
    if (gpus[number].problem.empty()) usable.push_back(number);
  }
  std::string chosen = "cpu";
  Reasons reasons;
  for (std::size_t tried = 0; tried < usable.size(); ++tried) {
    const int number = usable[(turn + tried) % usable.size()];
    const std::string reason = reason_to_pass_over(number, gpus[number]);
    if (reason.empty()) {
      chosen = gpus[number].device;
      break;
    }
    reasons[number] = "passed over: " + reason;
  }
  const std::lock_guard lock(ForkLock<Reasons>::mutex());
  latest_reasons() = std::move(reasons);
  return chosen;
}

void add_reasons_for_passing_over(std::vector<GpuDescription>& gpus) {
  const std::lock_guard lock(ForkLock<Reasons>::mutex());
  for (const auto& [number, reason] : latest_reasons()) {
    if (number < gpus.size()) gpus[number].problem = reason;
  }
}

}  // namespace headrace::detail
