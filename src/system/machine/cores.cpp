#include "src/system/machine/cores.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <thread>

#include <sched.h>

#include "src/system/machine/cgroup.h"

namespace headrace::detail {
namespace {

/// Version 2 writes "max" and version 1 writes -1 where there is no quota.
std::optional<std::size_t> quota_in(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<std::size_t>(std::ceil(quota / period));
}

}  // namespace

std::optional<std::size_t> cgroup_cores(const std::filesystem::path& root) {
  std::optional<std::size_t> cores;
  for (const std::filesystem::path& group : cgroup_folders(root, "cpu")) {
    if (const auto quota = quota_in(group)) cores = std::min(*quota, cores.value_or(*quota));
  }
  return cores;
}

std::size_t available_cores() {
  std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) cores = CPU_COUNT(&allowed);
  return std::min(cores, cgroup_cores("/").value_or(cores));
}

}  // namespace headrace::detail
