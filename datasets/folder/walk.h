#pragma once

// Which files and folders under a folder count, whatever its layout.

#include <filesystem>
#include <string>

#include "src/base/core/function_ref.h"
#include "src/system/files/folder.h"

namespace headrace::detail {

/// A folder's entries, without the hidden ones and links back up.
FolderContents list_candidates(const std::filesystem::path& folder);

/// By its extension where that says; otherwise by its first bytes.
bool is_image_file(const std::filesystem::path& folder, const std::string& name);

/// Calls `visit` with the path from `root` of each image under it, a folder's own before those of
/// its folders, and returns false as soon as that does. Nesting past the limits is a `DataError`.
bool walk_images(const std::filesystem::path& root, FunctionRef<bool(std::string)> visit);

}  // namespace headrace::detail
