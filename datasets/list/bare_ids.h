#pragma once

#include <filesystem>

#include "headrace/datasets.h"

namespace headrace::detail {

/// A `DataError` for a table with a column that names images near it, but for their extensions.
/// Read as a table, it would train without them. Anything else passes, as does a table that the
/// options give a layout.
void refuse_bare_ids(const std::filesystem::path& path, const OpenOptions& options);

}  // namespace headrace::detail
