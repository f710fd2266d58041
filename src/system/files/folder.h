#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// A folder's entries by name, in byte order, with links followed.
struct FolderContents {
  /// With all that is no folder, so that a broken link is reported when it is read.
  std::vector<std::string> files;
  std::vector<std::string> folders;
};

/// Whether an entry is hidden, or is what archivers and systems keep for themselves.
bool is_hidden(std::string_view name);

/// Leaves out hidden entries. Throws `IoError`.
FolderContents list_folder(const std::filesystem::path& folder);

/// False also where that cannot be told.
bool is_folder(const std::filesystem::path& path);

}  // namespace headrace::detail
