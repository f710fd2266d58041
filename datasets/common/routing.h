#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "headrace/storage.h"

namespace headrace::detail {

/// Hands each call to the storage that `storage_for` picks.
class RoutingStorage : public Storage {
 public:
  std::unique_ptr<ByteSource> open(const std::filesystem::path& path) const override;
  std::unique_ptr<ByteSource> try_open(const std::filesystem::path& path) const override;
  std::unique_ptr<ByteSource> open_whole(const std::filesystem::path& path) const override;
  std::optional<FileInfo> describe(const std::filesystem::path& path) const override;
  std::vector<FolderEntry> list(const std::filesystem::path& folder) const override;

 private:
  virtual const Storage& storage_for(const std::filesystem::path& path) const = 0;
};

/// Replaces each path with what `locate` makes of it, and returns one storage that reads them all.
/// Without a `storage`, that reads local paths and URLs alike, since a list may name either.
std::shared_ptr<const Storage> locate_all(std::vector<std::filesystem::path>& paths,
                                          std::shared_ptr<const Storage> storage);

}  // namespace headrace::detail
