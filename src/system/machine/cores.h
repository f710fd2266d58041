#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace headrace::detail {

/// The cores that this process may use, by its CPU affinity and its cgroup's quota.
std::size_t available_cores();

/// The tightest CPU quota, in whole cores, of the process's cgroup (version 1 or 2) and those above
/// it. `root` is the file system's root.
std::optional<std::size_t> cgroup_cores(const std::filesystem::path& root);

}  // namespace headrace::detail
