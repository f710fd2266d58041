#pragma once

#include <cstddef>
#include <filesystem>

namespace headrace::detail {

/// What the machine and the cgroups leave, by /proc and /sys under `root`; 0 if they do not say.
std::size_t available_memory_under(const std::filesystem::path& root);

}  // namespace headrace::detail
