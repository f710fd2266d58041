#pragma once

#include <filesystem>

namespace headrace::detail {

/// For files that may be larger than memory: TMPDIR, or else /tmp unless that is itself in memory.
std::filesystem::path temporary_folder();

}  // namespace headrace::detail
