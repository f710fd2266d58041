#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "headrace/devices.h"

namespace headrace::detail {

/// What "auto" stands for now: the first GPU that is free, has room and takes a few known steps as
/// the CPU does, or else "cpu". It begins with the usable GPU whose `turn` it is.
std::string choose_device(std::size_t turn);

/// Gives each GPU that the latest choice passed over the reason as its problem.
void add_reasons_for_passing_over(std::vector<GpuDescription>& gpus);

}  // namespace headrace::detail
