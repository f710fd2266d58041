#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "datasets/common/labels.h"
#include "headrace/account.h"
#include "headrace/datasets.h"
#include "src/base/core/function_ref.h"
#include "src/base/core/strings.h"

namespace headrace::detail {

bool is_listed_url(std::string_view path);

/// Whether a listed path is absolute or a URL, and so starts from no folder.
bool is_whole_path(std::string_view path);

/// A listed path, fit to be shown and saved.
std::string without_secrets(std::string_view path);

/// Is given each image as it is opened, with a function that names it, and may throw.
using ImageCheck =
    std::function<void(std::size_t index, const ByteSource& file, FunctionRef<std::string()> name)>;

/// A data set with an image file for each example. `paths` are its keys, and start from `root`
/// unless they are whole.
Dataset open_image_files(const std::filesystem::path& root, Strings paths,
                         std::optional<Labels> labels, Account account, const OpenOptions& options,
                         ImageCheck check = {});

}  // namespace headrace::detail
