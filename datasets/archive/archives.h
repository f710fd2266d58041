#pragma once

#include <filesystem>
#include <vector>

#include "headrace/account.h"
#include "headrace/datasets.h"

namespace headrace::detail {

// `account` has what the folder that holds the archives says: its splits and its other files.

/// The images in a ZIP archive, or else its NumPy arrays.
Dataset open_zip(const std::filesystem::path& path, const OpenOptions& options,
                 Account account = {});

/// WebDataset shards, or the parts of a folder of images. `name` stands for them all in errors.
Dataset open_tars(const std::vector<std::filesystem::path>& paths,
                  const std::filesystem::path& name, const OpenOptions& options,
                  Account account = {});

}  // namespace headrace::detail
