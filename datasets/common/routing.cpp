#include "datasets/common/routing.h"

#include <map>

#include "headrace/remote.h"
#include "src/base/core/fail.h"
#include "src/system/remote/location.h"

namespace headrace::detail {
namespace {

namespace fs = std::filesystem;

class LocalOrRemoteStorage final : public RoutingStorage {
  const Storage& storage_for(const fs::path& path) const override {
    return is_url(path) ? *remote_ : *local_;
  }

  std::shared_ptr<const Storage> local_ = local_storage();
  std::shared_ptr<const Storage> remote_ = remote_storage();
};

using StorageByPath = std::map<fs::path, std::shared_ptr<const Storage>>;

/// For several URLs that each have secrets of their own, as signed ones do.
class StorageForEachPath final : public RoutingStorage {
 public:
  StorageForEachPath(StorageByPath storages, std::shared_ptr<const Storage> for_others)
      : storages_(std::move(storages)), for_others_(std::move(for_others)) {}

 private:
  const Storage& storage_for(const fs::path& path) const override {
    for (fs::path above = path; above.has_relative_path(); above = above.parent_path()) {
      const auto found = storages_.find(above / "");
      if (found != storages_.end()) return *found->second;
    }
    return *for_others_;
  }

  /// Each path ends in a slash.
  StorageByPath storages_;
  std::shared_ptr<const Storage> for_others_;
};

}  // namespace

std::unique_ptr<ByteSource> RoutingStorage::open(const fs::path& path) const {
  return storage_for(path).open(path);
}

std::unique_ptr<ByteSource> RoutingStorage::try_open(const fs::path& path) const {
  return storage_for(path).try_open(path);
}

std::unique_ptr<ByteSource> RoutingStorage::open_whole(const fs::path& path) const {
  return storage_for(path).open_whole(path);
}

std::optional<FileInfo> RoutingStorage::describe(const fs::path& path) const {
  return storage_for(path).describe(path);
}

std::vector<FolderEntry> RoutingStorage::list(const fs::path& folder) const {
  return storage_for(folder).list(folder);
}

std::shared_ptr<const Storage> locate_all(std::vector<fs::path>& paths,
                                          std::shared_ptr<const Storage> storage) {
  if (storage == nullptr) storage = std::make_shared<LocalOrRemoteStorage>();
  StorageByPath storages;
  std::map<fs::path, fs::path> given;
  for (fs::path& path : paths) {
    if (!is_url(path)) continue;
    const Location location = locate(path, storage);
    if (given.try_emplace(location.path, path).first->second != path) {
      fail<UsageError>(
          "{}: two addresses differ only in their queries or passwords, which do not name a file; "
          "give each file a path of its own",
          location.path.native());
    }
    if (location.storage != storage) storages[location.path / ""] = location.storage;
    path = location.path;
  }
  if (storages.empty()) return storage;
  // What lies beside the first path, such as its labels, may need its password.
  const auto first = storages.find(paths[0] / "");
  if (first != storages.end()) storage = first->second;
  if (paths.size() == 1) return storage;
  return std::make_shared<StorageForEachPath>(std::move(storages), std::move(storage));
}

}  // namespace headrace::detail
