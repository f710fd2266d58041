#include "src/system/files/folder.h"

#include <algorithm>
#include <array>

#include "src/base/core/fail.h"
#include "src/system/files/file_watch.h"

namespace headrace::detail {

bool is_hidden(std::string_view name) {
  // "@eaDir" is where Synology's drives keep thumbnails.
  static constexpr std::array<std::string_view, 5> system_folders = {
      "__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir"};
  return name.starts_with('.') || std::ranges::count(system_folders, name) > 0;
}

FolderContents list_folder(const std::filesystem::path& folder) {
  FolderContents contents;
  std::error_code error;
  std::filesystem::directory_iterator entry(folder, error);
  for (; !error && entry != end(entry); entry.increment(error)) {
    std::string name = entry->path().filename();
    if (is_hidden(name)) continue;
    std::error_code unknown;
    (entry->is_directory(unknown) ? contents.folders : contents.files).push_back(std::move(name));
  }
  if (error) fail<IoError>("{}: cannot list: {}", folder.native(), error.message());
  std::ranges::sort(contents.files);
  std::ranges::sort(contents.folders);
  return contents;
}

bool is_folder(const std::filesystem::path& path) {
  std::error_code unknown;
  return std::filesystem::is_directory(path, unknown);
}

}  // namespace headrace::detail

namespace headrace {

std::optional<FileInfo> Storage::describe(const std::filesystem::path& path) const {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  if (S_ISDIR(status.st_mode)) return FileInfo{FileInfo::Kind::folder};
  if (!S_ISREG(status.st_mode)) return FileInfo{FileInfo::Kind::other};
  const detail::FileStamp stamp = detail::FileStamp::of(status);
  return FileInfo{FileInfo::Kind::file, stamp.size, stamp.version()};
}

std::vector<FolderEntry> Storage::list(const std::filesystem::path& folder) const {
  std::vector<FolderEntry> entries;
  const detail::FolderContents contents = detail::list_folder(folder);
  for (const std::string& name : contents.files) entries.push_back({name, false});
  for (const std::string& name : contents.folders) entries.push_back({name, true});
  return entries;
}

}  // namespace headrace
