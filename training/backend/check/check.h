#pragma once

// This folder uses only the standard library, for scripts/check-gpu.

#include <string_view>
#include <vector>

#include "headrace/devices.h"
#include "training/backend/backend.h"

namespace headrace::detail {

/// `large` adds cases with more elements than a GPU has threads.
enum class CheckSize { small, large };

/// Compares each of a back end's operations with plain loops.
std::vector<KernelCheck> check_kernels(Backend& backend, CheckSize size, std::string_view ran_on);

}  // namespace headrace::detail
