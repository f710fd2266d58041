#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace headrace::detail {

/// A folder's entries by name, in byte order, with links followed.
struct FolderContents {
  /// With all that is no folder, so that a broken link is reported when it is read.
  std::vector<std::string> files;
  std::vector<std::string> folders;
};

/// Leaves out hidden entries and what archivers leave behind. Throws `IoError`.
FolderContents list_folder(const std::filesystem::path& folder);

/// False also where that cannot be told.
bool is_folder(const std::filesystem::path& path);

}  // namespace headrace::detail
