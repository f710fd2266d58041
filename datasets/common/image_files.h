#pragma once

#include <filesystem>
#include <optional>

#include "datasets/common/labels.h"
#include "headrace/account.h"
#include "headrace/datasets.h"
#include "src/base/core/strings.h"

namespace headrace::detail {

/// A data set with an image file for each example. `paths` are its keys, and start from `root`
/// unless they are absolute.
Dataset open_image_files(const std::filesystem::path& root, Strings paths,
                         std::optional<Labels> labels, Account account, const OpenOptions& options);

}  // namespace headrace::detail
