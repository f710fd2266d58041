#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/storage.h"
#include "src/base/core/current.h"

namespace headrace::detail {

/// A folder's entries by name, in byte order, with links followed.
struct FolderContents {
  /// With all that is no folder, so that a broken link is reported when it is read.
  std::vector<std::string> files;
  std::vector<std::string> folders;
};

/// While one is `Current`, `Storage::list` may stop once it has this many entries.
struct EnoughEntries {
  std::size_t count = 0;
};

/// Whether a listing on this thread may stop at `count` entries.
inline bool has_enough_entries(std::size_t count) {
  const EnoughEntries* enough = Current<const EnoughEntries>::get();
  return enough != nullptr && count >= enough->count;
}

/// Whether an entry is hidden, or is what archivers and systems keep for themselves.
bool is_hidden(std::string_view name);

/// Leaves out hidden entries. Throws `IoError`.
FolderContents list_folder(const Storage& storage, const std::filesystem::path& folder);

}  // namespace headrace::detail
