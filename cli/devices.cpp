#include "headrace/devices.h"

#include <algorithm>
#include <iostream>

#include <fmt/format.h>

#include "commands.h"
#include "json_reports.h"

namespace headrace::cli {
namespace {

std::string device_lines(const Devices& devices) {
  std::string lines = fmt::format("{:<8}{}, {} core{}\n", "cpu", devices.instruction_set,
                                  devices.cores, devices.cores == 1 ? "" : "s");
  if (devices.gpus.empty()) lines += fmt::format("{:<8}none: {}\n", "cuda", devices.why_no_gpus);
  for (const GpuDescription& gpu : devices.gpus) {
    lines += fmt::format("{:<8}{}, {} MiB, compute capability {}", gpu.device, gpu.name,
                         gpu.memory_bytes >> 20, gpu.compute_capability);
    lines += gpu.problem.empty() ? "\n" : "; cannot be used or checked: " + gpu.problem + '\n';
  }
  return lines;
}

std::string check_line(const KernelCheck& check) {
  return fmt::format("{:<10}{:<30}{:>9} values  {}\n", check.ran_on, check.name, check.values,
                     check.failure.empty() ? "ok" : "FAILED: " + check.failure);
}

std::vector<std::string> usable_devices(const Devices& devices) {
  std::vector<std::string> names = {"cpu"};
  for (const GpuDescription& gpu : devices.gpus) {
    if (gpu.problem.empty()) names.push_back(gpu.device);
  }
  return names;
}

}  // namespace

void run_devices(const DevicesFlags& flags) {
  const Devices devices = list_devices();
  if (!flags.json) std::cout << device_lines(devices) << std::flush;
  std::vector<KernelCheck> checks;
  if (flags.check) {
    for (const std::string& device : usable_devices(devices)) {
      if (!flags.json) std::cout << '\n';
      for (const KernelCheck& check : check_device(device)) {
        if (!flags.json) std::cout << check_line(check) << std::flush;
        checks.push_back(check);
      }
    }
  }
  if (flags.json) std::cout << devices_json(devices, checks);
  const auto failures =
      std::ranges::count_if(checks, [](const auto& check) { return !check.failure.empty(); });
  if (failures > 0) throw Error(fmt::format("{} of {} checks failed", failures, checks.size()));
}

}  // namespace headrace::cli
