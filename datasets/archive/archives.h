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

/// The tar files in a folder and in its folders, in order.
std::vector<std::filesystem::path> tars_in_folder(const std::filesystem::path& folder,
                                                  const OpenOptions& options);

/// WebDataset shards, or the parts of a folder of images. `name` stands for them all in errors.
Dataset open_tars(const std::vector<std::filesystem::path>& paths,
                  const std::filesystem::path& name, const OpenOptions& options,
                  Account account = {});

}  // namespace headrace::detail
