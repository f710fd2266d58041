#include "datasets/list/image_versions.h"

#include <atomic>
#include <map>
#include <unordered_map>

#include "datasets/common/files.h"
#include "src/system/files/file_watch.h"
#include "src/system/remote/location.h"
#include "src/system/threads/waiting_tasks.h"

namespace headrace::detail {
namespace {

/// A hash for each image; 0 while its version is not known.
using ImageVersions = std::vector<std::atomic<std::size_t>>;

std::size_t hash_of_version(const std::string& version) {
  return version.empty() ? 0 : std::hash<std::string>()(version) | 1;
}

/// The rows whose images are at URLs, by their folders.
std::map<std::string, std::vector<std::size_t>> remote_rows(const std::filesystem::path& root,
                                                            const Strings& paths) {
  std::map<std::string, std::vector<std::size_t>> rows;
  const bool is_root_remote = is_url(root);
  const std::string prefix = root / "";
  for (std::size_t row = 0; row < paths.size(); ++row) {
    const std::string_view path = paths[row];
    const bool is_whole = is_whole_path(path);
    if (is_whole ? path.starts_with('/') : !is_root_remote) continue;
    const std::string folder(path.substr(0, path.rfind('/', path.find('?')) + 1));
    rows[is_whole ? folder : prefix + folder].push_back(row);
  }
  return rows;
}

void note_listed_versions(const Storage& storage, const std::string& folder,
                          const std::vector<std::size_t>& rows, const Strings& paths,
                          ImageVersions& versions) {
  // A short list may point into a folder of millions.
  const EnoughEntries enough{1000 + 10 * rows.size()};
  const Current<const EnoughEntries> limit(enough);
  const std::vector<FolderEntry> entries = storage.list(folder);
  std::unordered_map<std::string_view, std::size_t> by_name;
  for (const FolderEntry& entry : entries) by_name[entry.name] = hash_of_version(entry.version);
  for (const std::size_t row : rows) {
    const auto found = by_name.find(paths[row].substr(paths[row].rfind('/') + 1));
    if (found != by_name.end()) versions[row] = found->second;
  }
}

}  // namespace

ImageCheck refusing_replaced_images(const std::filesystem::path& root, const Strings& paths,
                                    const OpenOptions& options) {
  ImageCheck check{std::chrono::system_clock::now()};
  const auto rows = remote_rows(root, paths);
  if (rows.empty()) return check;
  std::vector<decltype(rows)::const_pointer> folders;
  folders.reserve(rows.size());
  for (const auto& folder : rows) {
    // With a folder for each image, opening would make as many requests as an epoch.
    if (rows.size() <= 1024 || folder.second.size() >= 64) folders.push_back(&folder);
  }
  const auto versions = std::make_shared<ImageVersions>(paths.size());
  const std::shared_ptr<const Storage> storage = storage_of(options);
  try {
    run_waiting_tasks(folders.size(), [&](std::size_t index) {
      const auto& [folder, its_rows] = *folders[index];
      note_listed_versions(*storage, folder, its_rows, paths, *versions);
    });
  } catch (const IoError&) {  // NOLINT(bugprone-empty-catch)
    // A web server lists nothing, and a bucket may forbid it. Reading needs neither.
  }
  check.on_open = [versions](std::size_t row, const ByteSource& file,
                             FunctionRef<std::string()> name) {
    const std::size_t version = hash_of_version(file.version());
    std::size_t known = 0;
    if (version == 0 || (*versions)[row].compare_exchange_strong(known, version)) return;
    if (known != version) fail_as_changed(name());
  };
  return check;
}

}  // namespace headrace::detail
