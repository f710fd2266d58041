#include "src/system/files/folder.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include <dirent.h>
#include <sys/stat.h>

#include "src/system/files/back_off.h"
#include "src/system/files/descriptor.h"
#include "src/system/files/file_watch.h"
#include "src/system/threads/cancellation.h"
#include "src/system/threads/waiting_tasks.h"

namespace headrace {
namespace detail {
namespace {

/// With links followed. If it fails, `errno` says why.
bool read_status(const std::filesystem::path& path, struct stat& status) {
  for (BackOff back_off; stat(path.c_str(), &status) != 0;) {
    if (!back_off.should_retry(errno)) return false;
  }
  return true;
}

struct LocalListing {
  std::vector<FolderEntry> entries;
  /// The entries that are links, or whose type the file system does not give.
  std::vector<std::size_t> untyped;
};

/// Returns 0, or the code of the failure.
int read_entries(const std::filesystem::path& folder, LocalListing& listing) {
  listing = {};
  const auto close_folder = [](DIR* opened) { closedir(opened); };
  const std::unique_ptr<DIR, decltype(close_folder)> stream(opendir(folder.c_str()));
  if (stream == nullptr) return errno;
  while (!has_enough_entries(listing.entries.size())) {
    if (listing.entries.size() % 256 == 0) check_for_cancellation();
    errno = 0;
    const dirent* entry = readdir(stream.get());  // NOLINT(concurrency-mt-unsafe): its own stream.
    if (entry == nullptr) return errno;
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    if (entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN) {
      listing.untyped.push_back(listing.entries.size());
    }
    listing.entries.push_back({std::string(name), entry->d_type == DT_DIR});
  }
  return 0;
}

}  // namespace

bool is_hidden(std::string_view name) {
  // "@eaDir" is where Synology's drives keep thumbnails.
  static constexpr std::array<std::string_view, 5> system_folders = {
      "__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir"};
  return name.starts_with('.') || std::ranges::count(system_folders, name) > 0;
}

FolderContents list_folder(const Storage& storage, const std::filesystem::path& folder) {
  FolderContents contents;
  for (FolderEntry& entry : storage.list(folder)) {
    // An object's key may have two slashes in a row.
    if (entry.name.empty() || is_hidden(entry.name)) continue;
    (entry.is_folder ? contents.folders : contents.files).push_back(std::move(entry.name));
  }
  std::ranges::sort(contents.files);
  std::ranges::sort(contents.folders);
  return contents;
}

}  // namespace detail

std::optional<FileInfo> Storage::describe(const std::filesystem::path& path) const {
  struct stat status {};
  if (!detail::read_status(path, status)) {
    if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG) return std::nullopt;
    detail::fail_system(path.native(), "cannot open");
  }
  if (S_ISDIR(status.st_mode)) return FileInfo{FileInfo::Kind::folder};
  if (!S_ISREG(status.st_mode)) return FileInfo{FileInfo::Kind::other};
  const detail::FileStamp stamp = detail::FileStamp::of(status);
  return FileInfo{FileInfo::Kind::file, stamp.size, stamp.version()};
}

std::vector<FolderEntry> Storage::list(const std::filesystem::path& folder) const {
  detail::LocalListing listing;
  // A stream that has failed has lost its place, so each try starts again.
  for (detail::BackOff back_off; const int code = detail::read_entries(folder, listing);) {
    if (!back_off.should_retry(code)) detail::fail_system(folder.native(), "cannot list");
  }
  detail::run_waiting_tasks(listing.untyped.size(), [&](std::size_t index) {
    FolderEntry& entry = listing.entries[listing.untyped[index]];
    struct stat status {};
    if (detail::read_status(folder / entry.name, status)) {
      entry.is_folder = S_ISDIR(status.st_mode);
    } else if ((errno == EIO || errno == ESTALE || errno == EAGAIN) &&
               !detail::is_hidden(entry.name)) {
      // It may be a folder, whose images would go missing if it passed for a broken link.
      detail::fail_system((folder / entry.name).native(), "cannot list");
    }
  });
  return std::move(listing.entries);
}

}  // namespace headrace
