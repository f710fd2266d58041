#pragma once

#include <filesystem>

#include "headrace/datasets.h"

namespace headrace::detail {

/// Makes `targets` what `options.table.task` says, where they are not so already: class numbers
/// from whole numbers or one-hot rows, float32 from any numbers or from classes called by numbers,
/// or nothing. A table heeds the task as it is read, and is left as it is.
Dataset with_task(const Dataset& dataset, const std::filesystem::path& path,
                  const OpenOptions& options);

}  // namespace headrace::detail
