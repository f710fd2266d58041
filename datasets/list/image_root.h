#pragma once

#include <filesystem>
#include <string_view>

#include "headrace/datasets.h"
#include "src/base/core/strings.h"

namespace headrace::detail {

/// What a list's paths start from: `given` if it is not empty, else the list's own folder, or else
/// the folder in it that has the images, as Kaggle's "train" does. Where the paths start with a
/// slash and yet are found only under that folder, they lose the slash.
std::filesystem::path find_image_root(const std::filesystem::path& list, Strings& paths,
                                      const std::filesystem::path& given,
                                      const OpenOptions& options);

/// Whether a listed path is found from any of those folders.
bool is_beside_list(const std::filesystem::path& list, std::string_view path,
                    const std::filesystem::path& given, const OpenOptions& options);

}  // namespace headrace::detail
