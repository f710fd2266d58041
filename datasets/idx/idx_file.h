#pragma once

#include <filesystem>

#include "headrace/datasets.h"
#include "headrace/tensor.h"

namespace headrace::detail {

/// Whether a file, gzipped or not, starts as IDX files do.
bool is_idx_file(const std::filesystem::path& path, const OpenOptions& options);

/// Reads a whole IDX file, which must hold at least one value. Throws `IoError` or `DataError`.
Tensor read_idx_file(const std::filesystem::path& path, const OpenOptions& options);

}  // namespace headrace::detail
