#pragma once

#include <filesystem>
#include <optional>

#include "headrace/datasets.h"

namespace headrace::detail {

/// Nothing, unless the file is COCO's JSON. An empty `root` finds the images near it.
std::optional<Dataset> try_coco_file(const std::filesystem::path& path,
                                     const std::filesystem::path& root, const OpenOptions& options);

}  // namespace headrace::detail
