#pragma once

#include <filesystem>

#include "datasets/arrow/plan.h"

namespace headrace::detail {

/// The plan's columns, each as a source. Relative paths of files start from `root`.
Dataset open_arrow_sources(const ArrowInput& input, const ArrowPlan& plan,
                           const std::filesystem::path& root, const OpenOptions& options);

}  // namespace headrace::detail
