#pragma once

#include <filesystem>
#include <vector>

#include "headrace/datasets.h"

namespace headrace::detail {

/// The images in a ZIP archive, or else its NumPy arrays.
Dataset open_zip(const std::filesystem::path& path, const OpenOptions& options);

/// WebDataset shards, or the parts of a folder of images. `name` stands for them all in errors.
Dataset open_tars(const std::vector<std::filesystem::path>& paths,
                  const std::filesystem::path& name, const OpenOptions& options);

}  // namespace headrace::detail
