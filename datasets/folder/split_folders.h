#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "datasets/folder/image_tree.h"
#include "headrace/datasets.h"

namespace headrace::detail {

struct SplitFolders {
  std::filesystem::path wanted;
  /// The training split's, if that is another.
  std::optional<std::filesystem::path> training{};
  /// The names of the splits' folders, with that of `wanted`; none if the data is not divided.
  std::vector<std::string> names{};
};

/// The folder of the split that is asked for, which may lie under wrappers. Undivided data has
/// `folder` itself.
SplitFolders find_split(const ImageTree& tree, const std::filesystem::path& folder,
                        const OpenOptions& options);

}  // namespace headrace::detail
