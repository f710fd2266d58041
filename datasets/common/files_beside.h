#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "headrace/datasets.h"

namespace headrace::detail {

/// The names of the files in a file's folder, in byte order. A web server lists nothing, and a
/// bucket may forbid it: they are then those of `likely_names` that are there.
std::vector<std::string> files_beside(const std::filesystem::path& file,
                                      std::vector<std::string> likely_names,
                                      const OpenOptions& options);

}  // namespace headrace::detail
